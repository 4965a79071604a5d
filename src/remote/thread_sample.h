/* thread_sample.h: the stack of a running thread, from one perf sample. For processors on which a
 * stop could make its system call fail. */
#ifndef WICK_REMOTE_THREAD_SAMPLE_H
#define WICK_REMOTE_THREAD_SAMPLE_H

#include "remote/process.h"

/* As `thread_stop_and_read`. REMOTE_DENIED means that perf events are not allowed. */
enum remote_result thread_sample_and_read(struct remote_process *remote, pid_t tid,
                                          struct remote_sleeper *thread, bool *asleep);

#endif
