/* outside.h: the source that samples processes from outside, with no code in them.
 *
 * It uses perf events, whose records also tell of new processes and their mappings. Where those are
 * forbidden, the looks at threads (wall/thread.h) give CPU time too. */
#ifndef WICK_COLLECT_SOURCES_OUTSIDE_OUTSIDE_H
#define WICK_COLLECT_SOURCES_OUTSIDE_OUTSIDE_H

#include "collect/process.h"

/* Makes a process for one that /proc shows, or returns NULL. */
struct process *outside_new_process(struct collector *collector, pid_t pid);

/* Has a process and its future descendants followed. CPU samples come from here if `takes_cpu`;
 * otherwise only its descendants' do. It may be called again, with `takes_cpu`. */
void outside_watch(struct process *process, bool takes_cpu);

/* For a process whose probe has said hello. */
void outside_yield(struct process *process);

/* Takes in what happened before that moment on the monotonic clock. */
void outside_drain(struct collector *collector, int64_t until_ns);

/* Does now the slow part of the first `outside_watch`. */
void outside_prepare(struct collector *collector);

#endif
