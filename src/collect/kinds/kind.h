/* kind.h: the kinds of profile. Each is a file kind_NAME.c and a row of the table in kind.c. */
#ifndef WICK_COLLECT_KINDS_KIND_H
#define WICK_COLLECT_KINDS_KIND_H

#include "collect/collector.h"

#include <wick/profile.h>

enum kind_trait {
    /* It is the state at one moment, and not a sum over a window. A process that ends leaves its
     * last state in the captures that are open. */
    KIND_SNAPSHOT = 1,
    KIND_ENDS_AT_EXEC = 2,       /* But one that calls exec does not. */
    KIND_OF_ALLOCATIONS = 4,     /* Its stacks end at the caller of operator new. */
    KIND_EXPLAINS_PROCESSES = 8, /* It states their resident size, and which were killed. */
    KIND_CUSTOM = 16,            /* A program has defined it (custom.h). */
};

struct sample_sink {
    void (*add)(void *context, const struct sample *sample);
    void *context;
};

struct kind {
    const char *name;
    struct wick_value_type sample_types[SAMPLE_VALUES]; /* The second may be left out. */
    struct wick_value_type period_type;
    int64_t (*period)(const struct settings *settings);

    uint64_t records; /* The RECORDS_ value that it needs of the probe. */
    unsigned traits;

    /* A kind has either these two, which pass what they find to `captures_add`... */
    enum record_type record_type;
    void (*read_record)(struct process *process, const struct ring_record *record);
    /* Gets how much each of the arena's counters has grown. */
    void (*read_counters)(struct process *process, const uint64_t growth[ARENA_COUNTERS]);

    /* ...or this, which is asked when a capture needs it. Unless the kind is a snapshot, it gives
     * what is new since it was last asked. */
    void (*read_state)(struct process *process, struct sample_sink sink);
};

extern const struct kind kind_cpu, kind_heap, kind_allocs, kind_peak, kind_mapped, kind_block,
    kind_mutex;
extern const struct kind kind_wall, kind_threads, kind_spans;

/* Stands for every custom kind in a plan. It cannot be captured. */
extern const struct kind kind_custom;

enum { MAX_KINDS = 16 };

/* Ends with NULL. */
extern const struct kind *const kinds[];

/* Returns the kind's place in `kinds`, or -1. */
int kind_find(const char *name, size_t length);

/* Does what `read_state` does, for custom kinds too. */
void kind_read_state(const struct kind *kind, struct process *process, struct sample_sink sink);

#endif
