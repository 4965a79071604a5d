/* log.h: the one writer of times files. A log takes one profile's events as they come, and holds
 * them encoded, in some ten bytes each. Past TIME_LOG_MAX_BYTES it lets the oldest go. */
#ifndef WICK_TIMES_LOG_H
#define WICK_TIMES_LOG_H

#include "profile/bookkeeping.h"
#include "profile/pprof/wire.h"
#include "times/fields.h"
#include "times/times.h"

enum { TIME_LOG_MAX_BYTES = 8 << 20 };

struct time_block {
    byte_vec bytes;
    size_t n_events;
    int64_t last_end; /* In ticks. */
};

/* The caller sets `tick_ns`, to which times are rounded, and zeroes the rest. */
struct time_log {
    int64_t tick_ns;
    uint64_t n_let_go; /* The caller adds those that it never got. */

    VEC(struct time_block) blocks; /* Finished, oldest first. */
    size_t block_bytes;
    int64_t kept_since; /* In ticks. */
    int64_t carried_ns; /* Of amounts, by rounding. */

    struct open_time_block {
        struct wire_writer columns[TIME_COLUMNS];
        struct interner threads;
        VEC(int64_t) thread_ends;
        size_t n_events;
        int64_t last_end, last_amount;
        uint32_t next_row;
    } open;
};

/* The event's time counts from the window's start. Its `sample` is a row, which
 * `time_log_write` turns into a sample. */
void time_log_add(struct time_log *log, struct time_event event);

static inline bool time_log_is_empty(const struct time_log *log)
{
    return log->blocks.count == 0 && log->open.n_events == 0;
}

/* Leaves it empty, with its tick. */
void time_log_free(struct time_log *log);

struct time_track {
    const char *kind;
    struct time_log *log;
    const uint32_t *samples; /* By row. */
    size_t n_rows;
    size_t n_samples; /* In the profile. */
};

/* Fills `bytes` with a window's file. The caller frees it either way. */
int time_log_write(struct run_window window, const struct time_track *tracks, size_t n_tracks,
                   byte_vec *bytes, struct wick_error *err);

#endif
