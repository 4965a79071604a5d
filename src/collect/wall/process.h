/* process.h: keeps up with the threads of one process, as cheaply as their activity allows. */
#ifndef WICK_COLLECT_WALL_PROCESS_H
#define WICK_COLLECT_WALL_PROCESS_H

#include "collect/wall/thread.h"

struct wall_process {
    VEC(struct wall_thread *) threads;   /* By tid. */
    VEC(struct wall_cpu_sample) samples; /* Since the last look. */
    size_t n_listed;
    size_t n_lingering; /* Threads that have just ended. */
    int64_t list_until_ns;
    size_t n_looks;
    int64_t library_kb;

    int64_t cpu_ns;         /* The process's CPU clock. */
    int64_t cpu_moved_ns;   /* The last look that found it had moved. */
    int64_t looked_ns;      /* The last look. */
    int64_t all_checked_ns; /* The last look after which no thread was in doubt. */
    int64_t uncounted_ns;   /* Its CPU clock less its threads' counts, */
    size_t n_still_looks;   /* and for how many looks that has stayed the same. */
    bool has_cpu_samples;   /* They are wanted. */
};

/* Keeps a CPU sample for its thread, if threads are being watched. */
void wall_add_cpu_sample(struct process *process, const struct sample *sample);

/* Call these two after a round of draining. */

/* Looks at the threads that may have run. Of many idle ones, only some are looked at each time. */
void wall_look(struct process *process);

/* Looks at them all, unless the process has ended, and pays all their time up to now. */
void wall_settle(struct process *process);

void wall_forget(struct process *process);

#endif
