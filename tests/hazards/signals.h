/* hazard.h, and what the programs about signals have in common. Include this first. */
#ifndef SIGNALS_H
#define SIGNALS_H

#include "hazard.h"

/* A set of signals is written as bits, as the kernel writes it. */
#define BIT(sig) (1ULL << ((sig)-1))

#define EXPECT_BLOCKED(bits, where)                                                               \
    CHECK(blocked_signals() == (bits), "%s the mask is %llx, not %llx", where, blocked_signals(), \
          (unsigned long long)(bits))

static inline sigset_t set_of(unsigned long long bits)
{
    sigset_t set;
    sigemptyset(&set);
    for (int sig = 1; sig <= 64; sig++)
        if (bits & BIT(sig))
            sigaddset(&set, sig);
    return set;
}

static inline unsigned long long bits_of(const sigset_t *set)
{
    unsigned long long bits = 0;
    for (int sig = 1; sig <= 64; sig++)
        if (sigismember(set, sig) == 1)
            bits |= BIT(sig);
    return bits;
}

static inline unsigned long long blocked_signals(void)
{
    sigset_t set;
    MUST(sigprocmask(SIG_BLOCK, NULL, &set) == 0);
    return bits_of(&set);
}

static inline unsigned long long pending_signals(void)
{
    sigset_t set;
    MUST(sigpending(&set) == 0);
    return bits_of(&set);
}

static inline void block_only(unsigned long long bits)
{
    sigset_t set = set_of(bits);
    MUST(pthread_sigmask(SIG_SETMASK, &set, NULL) == 0);
}

/* False for the two signals that cannot be caught, and those that glibc keeps for itself. */
static inline int catchable(int sig)
{
    return sig != SIGKILL && sig != SIGSTOP && (sig < 32 || sig >= SIGRTMIN);
}

static inline unsigned long long all_catchable(void)
{
    unsigned long long bits = 0;
    for (int sig = 1; sig <= 64; sig++)
        if (catchable(sig))
            bits |= BIT(sig);
    return bits;
}

static inline void handle(int sig, sighandler_t handler, int flags)
{
    struct sigaction action = {.sa_handler = handler, .sa_flags = flags};
    MUST(sigaction(sig, &action, NULL) == 0);
}

static inline sighandler_t handler_of(int sig)
{
    struct sigaction action;
    MUST(sigaction(sig, NULL, &action) == 0);
    return action.sa_handler;
}

/* Gives the calling thread a new alternate stack between guard pages. */
static inline stack_t use_alternate_stack(size_t size)
{
    stack_t stack = {.ss_sp = map_guarded(size), .ss_size = size};
    MUST(sigaltstack(&stack, NULL) == 0);
    return stack;
}

static inline int running_on(const stack_t *stack)
{
    return (uintptr_t)__builtin_frame_address(0) - (uintptr_t)stack->ss_sp < stack->ss_size;
}

#endif
