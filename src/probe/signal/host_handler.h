/* host_handler.h: runs the host's signal handlers on the stack that they would have had.
 *
 * The kernel starts every SA_ONSTACK handler on our signal stack. A trampoline moves its frame to
 * the host's alternate stack or, if it has none, back to the thread's own, and jumps to the
 * handler. Everything here is async-signal-safe. */
#ifndef WICK_PROBE_SIGNAL_HOST_HANDLER_H
#define WICK_PROBE_SIGNAL_HOST_HANDLER_H

#include "probe/arch.h"

#include <signal.h>
#include <stdbool.h>

static inline bool action_has_handler(const struct sigaction *action)
{
    return action->sa_handler != SIG_DFL && action->sa_handler != SIG_IGN;
}

/* Call with every action that the host sets. */
void host_handler_notice(int signal_number, const struct sigaction *action);

/* sigaction, for a signal that the probe has not claimed. */
int host_handler_set(int signal_number, const struct sigaction *action, struct sigaction *old);

/* Given the handler that the kernel had, returns the one that the host set. */
sighandler_t host_handler_unwrap(int signal_number, sighandler_t handler);

/* From a handler that the kernel called: goes on in the host's, on the stack that the kernel would
 * have chosen without us. May not return. */
void host_handler_enter(const struct sigaction *action, int signal_number, siginfo_t *info,
                        ucontext_t *context);

#endif
