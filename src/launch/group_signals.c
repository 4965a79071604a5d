#include "launch/group_signals.h"

#include "agent/detach.h"
#include "proc/procfs.h"

#include <poll.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <unistd.h>

enum { WATCH_INTERVAL_MS = 50 };

struct question {
    int signal_number; /* If not 0: was this one pending? The answer is the number, or its negative.
                        */
    pid_t stopped;
};

static _Noreturn void serve(int link, pid_t starter)
{
    const pid_t self = getpid();
    struct question question = {0};
    send(link, &self, sizeof self, MSG_NOSIGNAL);

    for (;;) {
        struct pollfd waiting = {.fd = link, .events = POLLIN};
        if (poll(&waiting, 1, question.stopped ? WATCH_INTERVAL_MS : -1) <= 0) {
            if (question.stopped && procfs_state(question.stopped) != 'T')
                kill(starter, SIGCONT);
            continue;
        }
        if (recv(link, &question, sizeof question, 0) != sizeof question)
            _exit(0);
        if (question.signal_number) {
            sigset_t set;
            sigemptyset(&set);
            sigaddset(&set, question.signal_number);
            const bool pending = sigtimedwait(&set, NULL, &(struct timespec){0}) > 0;
            const int answer = pending ? question.signal_number : -question.signal_number;
            send(link, &answer, sizeof answer, MSG_NOSIGNAL);
        }
    }
}

struct observer observer_start(char *const *command)
{
    struct observer observer = {.link = -1};
    const pid_t starter = getpid();
    const enum detach_side side = detach("signal-witness", NULL, 0, &observer.link);
    if (side == DETACH_CHILD) {
        detach_retitle("(witness)", command);
        serve(observer.link, starter);
    }
    if (side == DETACH_PARENT) {
        /* Somebody may stop the observer, and that must not hold up a signal for long. */
        const struct timeval patience = {.tv_sec = 1};
        setsockopt(observer.link, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
        recv(observer.link, &observer.pid, sizeof observer.pid, 0);
    }
    return observer;
}

static bool ask(const struct observer *observer, struct question question)
{
    return observer->link >= 0 &&
           send(observer->link, &question, sizeof question, MSG_NOSIGNAL | MSG_DONTWAIT) > 0;
}

/* The kernel signals a group's newest members first, so the observer is never behind us. */
bool observer_saw_group_signal(const struct observer *observer, const struct signalfd_siginfo *info)
{
    const int number = (int)info->ssi_signo;
    int answer;
    if (ask(observer, (struct question){.signal_number = number}))
        while (recv(observer->link, &answer, sizeof answer, 0) == sizeof answer)
            if (answer == number || answer == -number) /* Any other came too late. */
                return answer > 0;
    return info->ssi_code == SI_KERNEL;
}

void observer_watch_stopped(const struct observer *observer, pid_t command)
{
    ask(observer, (struct question){.stopped = command});
}
