/* seccomp.h: steps aside for a filter that would kill the host for one of the probe's system calls.
 * One that only makes them fail is harmless, and sampling goes on.
 *
 * A filter that is installed through libc is judged first. No process can read its own filters, so
 * any other counts as harmful. Those are noticed by their number: here as a process or program
 * starts, and by the agent in between (`probe_is_confined`). All of it is async-signal-safe. */
#ifndef WICK_PROBE_PROCESS_SECCOMP_H
#define WICK_PROBE_PROCESS_SECCOMP_H

#include "sys/thread_status.h"

#include <stdbool.h>

/* Returns whether the calling thread has only filters that were judged, and fills in its status.
 * Where there is a /proc, it makes only calls that the loader makes. */
bool seccomp_check(struct thread_status *status);

/* Call before the host makes any system call with these arguments. If it returns true, call
 * `seccomp_undo` should that call fail. */
bool seccomp_watch(long number, long a, long b, long c);
void seccomp_undo(void);

#endif
