/* source.h: where samples come from. A new source is a file and a row of the table in source.c.
 *
 * A source knows nothing of captures. It puts what happens into the collector's sink, and what a
 * process holds into the sink that it is given. Any step may be NULL. */
#ifndef WICK_COLLECT_SOURCES_SOURCE_H
#define WICK_COLLECT_SOURCES_SOURCE_H

#include "collect/process.h"

enum reading {
    READ_NEWS,         /* Of a window's kind: what has been added up since it was last read. */
    READ_STATE,        /* Of a snapshot. */
    READ_RECENT_STATE, /* The same, or an earlier one if that spares much work. */
    READ_TOTALS,       /* Of a kind that has them. */
};

struct source {
    /* Once in each round: reads what has happened in all its processes. Returns how full its
     * fullest buffer was, from 0 to 1. */
    double (*drain)(struct collector *collector);
    /* The same for one process, which may just have ended. */
    void (*drain_process)(struct process *process);
    /* Does nothing for a kind that is not its own. */
    void (*read)(struct process *process, const struct kind *kind, enum reading reading,
                 struct sink sink);
    /* Says what the captures need of the process now, as RECORDS_ values. `next_start_ns` is when
     * CPU samples are known to be wanted next, on the monotonic clock, or INT64_MAX. */
    void (*want)(struct process *process, uint64_t records, int64_t next_start_ns);
    /* Then, what they need of any process. */
    void (*want_any)(struct collector *collector, uint64_t records);
    /* After each `process_check`. */
    void (*check)(struct process *process, const struct process_status *status);
    /* Marks the names and frames that it holds (reclaim.h). */
    void (*mark)(const struct process *process);
    void (*close)(struct process *process);
};

/* Ends with NULL. */
extern const struct source *const sources[];

/* A round of every source's `drain`. */
double sources_drain(struct collector *collector);

#define SOURCES_CALL(step, ...)                                              \
    for (const struct source *const *source_ = sources; *source_; source_++) \
        if ((*source_)->step)                                                \
    (*source_)->step(__VA_ARGS__)

#endif
