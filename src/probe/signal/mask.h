/* mask.h: keeps a thread's sampling signal open while the host believes it blocked.
 *
 * Servers often block every signal in their workers. The kernel then gets that mask without our
 * signal, and `hidden` remembers the difference. But siglongjmp, setcontext and the return from a
 * handler change the mask unseen. So `hidden` counts only while an escort is really blocked:
 * another obscure signal that the host blocked along with ours, whose bit travels with every saved
 * mask. A host that blocks the primary without its escort, the spare, has an interest in it and
 * contests it (signal/actions.h).
 *
 * Everything here is async-signal-safe, and about the calling thread. */
#ifndef WICK_PROBE_SIGNAL_MASK_H
#define WICK_PROBE_SIGNAL_MASK_H

#include "sys/raw_syscall.h"

#include <signal.h>
#include <stddef.h>
#include <stdint.h>

struct thread;

struct thread_signals {
    int number;                     /* The signal that brings this thread's samples. */
    bool hidden;                    /* The host asked to block it. */
    uint64_t escort;                /* A bit of the mask, or 0 if `hidden` always counts. */
    volatile bool sampled_at_eintr; /* For signal/masked_waits.c. */
    bool parked; /* The host needs it really blocked for now, so sampling is off. */
};

/* Returns the mask as it was. */
static inline uint64_t signal_block_all(void)
{
    const uint64_t all = UINT64_MAX;
    uint64_t old = 0;
    raw_syscall(SYS_rt_sigprocmask, SIG_SETMASK, &all, &old, sizeof all);
    return old;
}

static inline void signal_set_mask(uint64_t mask)
{
    raw_syscall(SYS_rt_sigprocmask, SIG_SETMASK, &mask, NULL, sizeof mask);
}

/* Prepares a new thread. `creator` is NULL unless the thread inherits that one's mask. */
void signal_mask_inherit(struct thread *thread, const struct thread *creator);

/* Both choose the thread's signal, open it and start sampling. */
void signal_mask_begin_thread(struct thread *thread);
void signal_mask_after_fork(struct thread *thread);

void signal_mask_end_thread(const struct thread *thread);

/* Moves off the primary signal if it is contested. */
void signal_mask_review(void);
void signal_mask_review_in_handler(struct thread *thread, ucontext_t *context);

/* From the handler, for a signal that is not ours. If the host believes it blocked, really blocks
 * it from now on, leaves it pending and returns true. */
bool signal_mask_hold_back(struct thread *thread, const siginfo_t *info, ucontext_t *context);

/* As a handler of the host's begins, which has added `blocked` to the mask of `context`: opens our
 * signal again, and has the host believe it blocked. */
void signal_mask_open_in_handler(struct thread *thread, uint64_t blocked,
                                 const ucontext_t *context);

/* Around exec and posix_spawn: gives the kernel the host's mask, for the new program to inherit,
 * with no sample pending. If the first returns true, give its `saved` to the second afterwards. */
bool signal_mask_reveal(uint64_t *saved);
void signal_mask_conceal(uint64_t saved);

#endif
