/* lifecycle.h: takes every feature through the life of a process: following its threads, the
 * beginning and end of each recording, and forks. Nothing is torn down at exit: other threads may
 * still be running, and the agent has the arena anyway. */
#ifndef WICK_PROBE_LIFECYCLE_H
#define WICK_PROBE_LIFECYCLE_H

#include "arena/settings.h"
#include "sys/thread_status.h"

/* Joins a tree. Call it only while the probe is not active. */
void lifecycle_take_settings(const struct settings *settings);

/* For the constructor: starts following threads; and first, given the caller's status, hands the
 * agent an arena. Each returns false if it cannot. */
bool lifecycle_follow(void);
bool lifecycle_join(const struct thread_status *status);

/* Starts afresh in a new process with one thread and a copy of its parent's memory.
 * Async-signal-safe. */
void lifecycle_after_fork(void);

/* As the process exits. Unless it was between windows, this makes no system call. */
void lifecycle_exit(void);

/* The rest is for client/start_stop.c, under its lock. */

/* Starts following threads, unless the constructor has. Returns false if it cannot. */
bool lifecycle_follow_late(void);

/* Hands the agent a new arena and starts recording. Returns false if that cannot be done. */
bool lifecycle_begin(void);

void lifecycle_end(void);

#endif
