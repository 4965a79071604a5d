/* processes.h: opens a collector, and takes each of its processes from the sources to the captures.
 */
#ifndef WICK_COLLECT_PROCESSES_H
#define WICK_COLLECT_PROCESSES_H

#include "collect/process.h"

/* Returns NULL if memory ran out. */
struct collector *collector_new(const struct settings *settings, bool keeps_own_frames);

/* Every process must have been removed, and every capture closed. */
void collector_free(struct collector *collector);

/* Takes over a process that has been given its sources. If there is no room, it is freed. */
bool processes_add(struct process *process);

/* Frees one that has not been added. */
void processes_discard(struct process *process);

/* Reads the last of it, gives its last state to the captures, and frees it. */
void processes_remove(struct process *process, enum process_end end);

/* Call before removing a process that was killed or crashed. Returns whether it was noted: it held
 * some heap, and not too many others were. */
bool processes_note_death(struct process *process, int signal_number);

/* A round of draining, and of the checks that are due. Returns how full the fullest buffer was,
 * from 0 to 1. */
double processes_drain(struct collector *collector);

/* Tells the sources what the captures need now. Call it after anything that may have changed them.
 * `next_start_ns`, on the monotonic clock, is when sampling is known to be wanted next, or
 * INT64_MAX. Returns whether any process is being sampled. */
bool processes_update_demand(struct collector *collector, int64_t next_start_ns);

#endif
