/* slow.h: finds the longest spans, waits and unusual stretches, in one pass over windows. Memory
 * grows with the variety of stacks, labels and threads, and not with time. */
#ifndef WICK_REPORT_TIME_SLOW_H
#define WICK_REPORT_TIME_SLOW_H

#include "report/time/paths.h"
#include "times/times.h"

#include <stdio.h>

/* How much around a period tells what is usual. */
#define SLOW_CONTEXT_NS INT64_C(60000000000)

enum slow_sort { SLOW_STRETCH, SLOW_SPAN, SLOW_WAIT, SLOW_SORTS };

/* What a sample is, beyond its window. */
struct slow_activity {
    uint32_t path;
    uint32_t labels; /* In `texts`: each key and each value, with a NUL after it. */
    bool is_asleep;
};

struct finding {
    struct period period;
    int32_t pid, tid;
    struct slow_activity main;
    uint32_t place; /* The node of what went on for so long. */
    double n_looks; /* How often the thread was seen there. */
    unsigned rank;  /* Among those of its place, from 0. */
};

typedef VEC(struct finding) finding_vec;

/* The caller sets `period`, and zeroes the rest. */
struct slow {
    struct period period; /* Findings reach into it. */

    struct paths paths;
    struct interner texts;
    VEC(struct slow_place) places; /* By node. */
    struct interner thread_ids;
    VEC(struct slow_thread) threads;
    int64_t covered_ns; /* By the windows that stretches were looked for in. */
    const char *stretch_kind;
    bool has_period; /* Some window overlaps it. */
    bool has_failed;

    finding_vec found[SLOW_SORTS]; /* The longest first, after `slow_finish`. */
};

/* The events are in the order of `times_sort`. */
int slow_add(struct slow *slow, const char *kind, const struct wick_profile *profile,
             const struct times *times, struct wick_error *err);

/* Keeps up to `count` of each sort, or all for 0. Different places come before repeats. */
int slow_finish(struct slow *slow, size_t count, struct wick_error *err);
void slow_free(struct slow *slow);

/* For the printers (slow_print.c). */
struct slow_context {
    const char *inputs; /* For the end of a command: words for the shell, each after a space. */
    size_t n_sums;      /* Windows that have no times. */
    uint64_t n_let_go;
};

int slow_print(const struct slow *slow, const struct slow_context *context, FILE *out,
               struct wick_error *err);
int slow_print_json(const struct slow *slow, const struct slow_context *context, FILE *out,
                    struct wick_error *err);

#endif
