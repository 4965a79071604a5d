/* actions.h: shares two signals with the host, which sees the actions that it set.
 *
 * Samples arrive as SIGURG, because its default action is to do nothing: a host that resets its
 * handlers behind libc's back loses samples and not its life. But some hosts use SIGURG (Go to
 * preempt, PostgreSQL through a signalfd). Once one shows such an interest, SIGURG is contested:
 * each thread moves to SIGSTKFLT, which the kernel never sends, and when the last has moved the
 * host has SIGURG to itself. Everything here is async-signal-safe. */
#ifndef WICK_PROBE_SIGNAL_ACTIONS_H
#define WICK_PROBE_SIGNAL_ACTIONS_H

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>

enum { SIGNAL_PRIMARY = SIGURG, SIGNAL_SPARE = SIGSTKFLT };

static inline uint64_t signal_bit(int signal_number)
{
    return UINT64_C(1) << (signal_number - 1);
}

/* The kernel's 64 signals are the first word of glibc's set. */
static inline uint64_t *signal_bits(const sigset_t *set)
{
    return (uint64_t *)set->__val;
}

/* Installs the probe's handler, unless it is installed already. */
bool signal_claim(int signal_number);

/* The same for the primary signal; or for the spare, if the host handles the primary already. */
bool signal_claim_first(void);

/* Gives the kernel the host's own action. No timer may be sending the signal. */
void signal_hand_back_primary(void);

void signal_contest_primary(void);
bool signal_primary_is_contested(void);

/* Counts the threads whose samples come as SIGNAL_PRIMARY. Joining fails once it is contested. */
bool signal_join_primary(void);
void signal_leave_primary(void);
void signal_actions_after_fork(void);

/* From the handler: does with a signal that is not ours what the host asked for. */
void signal_forward(int signal_number, siginfo_t *info, ucontext_t *context, bool called_by_kernel);

/* Sends a signal that was taken from the kernel back to where it was pending. */
void signal_requeue(const siginfo_t *info);

#endif
