/* Wakes itself as PostgreSQL does: SIGURG stays blocked, other processes send it, and a signalfd
 * in an epoll set reports it. No wake-up may be lost, and none invented. */
#include "signals.h"
#include <sys/epoll.h>
#include <sys/signalfd.h>

enum { ROUNDS = 30 };

/* Answers each byte with a SIGURG, after that many milliseconds. */
static void wake_on_request(int requests, pid_t sleeper)
{
    for (char delay; read(requests, &delay, 1) == 1;) {
        usleep(delay * 1000);
        MUST(kill(sleeper, SIGURG) == 0);
    }
    exit(0);
}

int main(void)
{
    int requests[2];
    sigset_t urgent = set_of(BIT(SIGURG));
    MUST(sigprocmask(SIG_BLOCK, &urgent, NULL) == 0 && pipe(requests) == 0);
    int latch = signalfd(-1, &urgent, SFD_NONBLOCK), events = epoll_create1(0);
    struct epoll_event event = {.events = EPOLLIN};
    MUST(epoll_ctl(events, EPOLL_CTL_ADD, latch, &event) == 0);

    pid_t waker = fork();
    if (waker == 0) {
        close(requests[1]);
        wake_on_request(requests[0], getppid());
    }
    for (int round = 0; round < ROUNDS; round++) {
        struct signalfd_siginfo info;
        compute(0.005);
        CHECK(epoll_wait(events, &event, 1, 0) == 0, "the latch is set, though nobody set it");

        /* The signal comes while this process sleeps in odd rounds, and computes in even ones. */
        char delay_ms = round % 2 ? 3 : 0;
        MUST(write(requests[1], &delay_ms, 1) == 1);
        if (delay_ms == 0)
            compute(0.01);
        CHECK(epoll_wait(events, &event, 1, 5000) == 1, "wake-up %d was lost", round);
        MUST(read(latch, &info, sizeof info) == sizeof info);
        MUST(info.ssi_signo == SIGURG && info.ssi_code == SI_USER);
        MUST(info.ssi_pid == (uint32_t)waker);
    }
    close(requests[1]);
    reap(waker, 0, "the waker");
    return pass();
}
