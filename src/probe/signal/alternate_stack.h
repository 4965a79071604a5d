/* alternate_stack.h: gives each thread an alternate signal stack, so that a sample takes no room on
 * a stack that may have none.
 *
 * It stays in place when the host sets its own, which may be too small for a sample, or freed and
 * never disabled. The host sees the one that it set, and its handlers run there (host_handler.h).
 */
#ifndef WICK_PROBE_SIGNAL_ALTERNATE_STACK_H
#define WICK_PROBE_SIGNAL_ALTERNATE_STACK_H

#include "probe/thread/threads.h"

static inline bool stack_holds(const stack_t *stack, uintptr_t sp)
{
    return sp - 1 - (uintptr_t)stack->ss_sp < stack->ss_size;
}

void signal_stack_install(struct thread *thread);

/* Returns false if the stack is still in use: the thread is exiting from a handler. */
bool signal_stack_remove(struct thread *thread);

#endif
