/* connection.h: makes an arena and hands it to the agent. Async-signal-safe. */
#ifndef WICK_PROBE_CONNECTION_H
#define WICK_PROBE_CONNECTION_H

#include "arena/layout.h"
#include "sys/thread_status.h"

/* Sets `probe.arena`, and `probe.is_active` if the agent has it. `status` is the caller's. Only in
 * wick_start can other threads be running, and so see the descriptors for a moment. */
bool connection_open(bool is_new_program, const struct thread_status *status);

/* Gives the arena's memory back, once the agent has read it. */
void connection_release(void);

/* In a forked child: unmaps the arena that was its parent's. */
void connection_leave(struct arena *inherited);

/* Whether a program started now could be expected to reach the agent, as this one did. */
bool connection_is_possible(void);

#endif
