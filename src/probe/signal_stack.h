/* signal_stack.h: gives each thread an alternate signal stack, so that a sample takes no room on
 * a stack that may have none. The host sees only the alternate stack that it set. */
#ifndef WICK_PROBE_SIGNAL_STACK_H
#define WICK_PROBE_SIGNAL_STACK_H

#include "probe/threads.h"

void signal_stack_install(struct thread *thread);

/* Returns false if the stack is still in use: the thread is exiting from a handler. */
bool signal_stack_remove(struct thread *thread);

#endif
