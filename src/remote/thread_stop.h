/* thread_stop.h: the stack of a running thread, which has to be stopped for a moment. */
#ifndef WICK_REMOTE_THREAD_STOP_H
#define WICK_REMOTE_THREAD_STOP_H

#include "remote/process.h"

/* Reads the thread as a sleeper if it has become one, and then sets `*asleep`. Otherwise only the
 * stack and the call's number are set. REMOTE_RUNNING means that it did not stop within two
 * seconds, and REMOTE_DENIED that it cannot be traced, as when a debugger has it. */
enum remote_result thread_stop_and_read(struct remote_process *remote, pid_t pid, pid_t tid,
                                        struct remote_sleeper *thread, bool *asleep);

#endif
