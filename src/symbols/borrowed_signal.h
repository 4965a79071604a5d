/* borrowed_signal.h: handles a signal for the length of a call, whatever the program had set. */
#ifndef WICK_SYMBOLS_BORROWED_SIGNAL_H
#define WICK_SYMBOLS_BORROWED_SIGNAL_H

#include <signal.h>

struct borrowed_signal {
    int number;
    struct sigaction action;
    sigset_t mask;
};

/* Installs the handler and unblocks the signal in this thread. */
static inline void signal_borrow(struct borrowed_signal *saved, int number,
                                 void (*handler)(int, siginfo_t *, void *))
{
    const struct sigaction action = {.sa_sigaction = handler, .sa_flags = SA_SIGINFO};
    sigset_t set;

    saved->number = number;
    sigaction(number, &action, &saved->action);
    sigemptyset(&set);
    sigaddset(&set, number);
    pthread_sigmask(SIG_UNBLOCK, &set, &saved->mask);
}

static inline void signal_give_back(const struct borrowed_signal *saved)
{
    pthread_sigmask(SIG_SETMASK, &saved->mask, NULL);
    sigaction(saved->number, &saved->action, NULL);
}

#endif
