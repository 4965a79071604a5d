/* Waits for a pending signal in every call that opens a mask while it waits. None may return before
 * the handler has run. */
#include "hazard.h"

#include <poll.h>
#include <sys/epoll.h>
#include <sys/select.h>

/* What _FORTIFY_SOURCE and the older standards make of ppoll and sigpause. */
int __ppoll_chk(struct pollfd *fds, nfds_t count, const struct timespec *timeout,
                const sigset_t *mask, size_t room);
int __xpg_sigpause(int signal_number);

enum { WAYS = 7 };
static volatile sig_atomic_t has_run;

static void note(int signal_number)
{
    has_run = signal_number;
}

static int wait_by(int way, int epoll)
{
    static const sigset_t none;
    const struct timespec timeout = {.tv_sec = 5};
    struct pollfd fd = {.fd = -1};
    struct epoll_event event;
    switch (way) {
    case 0:
        return ppoll(&fd, 1, &timeout, &none);
    case 1:
        return __ppoll_chk(&fd, 1, &timeout, &none, sizeof fd);
    case 2:
        return pselect(0, NULL, NULL, NULL, &timeout, &none);
    case 3:
        return epoll_pwait(epoll, &event, 1, 5000, &none);
#if __GLIBC_PREREQ(2, 35)
    case 4:
        return epoll_pwait2(epoll, &event, 1, &timeout, &none);
#endif
    case 5:
        return __xpg_sigpause(SIGUSR1);
    default:
        return sigsuspend(&none);
    }
}

int main(void)
{
    const int epoll = epoll_create1(0);
    sigset_t blocked;
    sigemptyset(&blocked);
    sigaddset(&blocked, SIGUSR1);
    MUST(signal(SIGUSR1, note) != SIG_ERR && sigprocmask(SIG_BLOCK, &blocked, NULL) == 0);

    for (int way = 0; way < WAYS; way++) {
        for (const double end = now() + 0.15; now() < end;) {
            has_run = 0;
            MUST(kill(getpid(), SIGUSR1) == 0);
            const int result = wait_by(way, epoll);
            if (result < 0 && errno == ENOSYS)
                break;
            CHECK(result < 0 && has_run, "way %d returned before the handler ran", way);
        }
    }
    return pass();
}
