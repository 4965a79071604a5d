/* firefox.h: writes threads, samples and markers in the Gecko format, which the Firefox Profiler
 * reads. Its samples have no weights, so an event becomes as many as it has intervals. */
#ifndef WICK_REPORT_TIME_FIREFOX_H
#define WICK_REPORT_TIME_FIREFOX_H

#include "base/file.h"
#include "report/time/paths.h"
#include "times/times.h"

/* The caller sets the first three fields, and zeroes the rest. */
struct firefox {
    const char *title;
    const char *sampled_kind; /* Of the others, spans, waits and sleeps become markers. */
    struct period period;

    struct paths paths;
    struct interner thread_ids;
    VEC(struct firefox_thread) threads;
    int64_t origin_ns;
    int64_t interval_ns;
    bool has_cpu_times;
    size_t n_rows;
};

/* The events are in the order of `times_sort`. */
int firefox_add(struct firefox *firefox, const char *kind, const struct wick_profile *profile,
                const struct times *times, struct wick_error *err);

/* Fills `bytes`, which the caller frees either way. */
int firefox_write(struct firefox *firefox, byte_vec *bytes, struct wick_error *err);

void firefox_free(struct firefox *firefox);

#endif
