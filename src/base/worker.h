/* worker.h: a thread that does slow jobs, one at a time and in order, so that a loop need not wait.
 */
#ifndef WICK_BASE_WORKER_H
#define WICK_BASE_WORKER_H

#include "base/loop.h"

/* Put one at the start of a larger struct. */
struct job {
    void (*run)(struct job *job); /* On the worker's thread. */
    void (*done)(
        struct job *job); /* Afterwards, on the loop's. If it is NULL, `run` frees the job. */
    struct job *next;
};

/* It lasts as long as the process. Returns NULL, with errno set, on failure. */
struct worker *worker_start(const struct loop *loop, const char *name);

/* Any thread may add a job. */
void worker_add(struct worker *worker, struct job *job);

/* For the loop's thread: returns once no job is left, having called `done` for each. */
void worker_finish(struct worker *worker);

#endif
