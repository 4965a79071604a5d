/* kind.h: the kinds of profile. Each is a file kind_NAME.c and a row of the table in kind.c. */
#ifndef WICK_COLLECT_KIND_H
#define WICK_COLLECT_KIND_H

#include "collect/collector.h"

#include <wick/profile.h>

struct kind {
    const char *name;
    struct wick_value_type sample_types[SAMPLE_VALUES];
    struct wick_value_type period_type;
    int64_t (*period)(const struct settings *settings);

    /* Both pass what they find to `captures_add`. */
    enum record_type record_type;
    void (*read_record)(struct process *process, const struct ring_record *record);
    /* Gets how much each of the arena's counters has grown. May be NULL. */
    void (*read_counters)(struct process *process, const uint64_t growth[ARENA_COUNTERS]);
};

extern const struct kind kind_cpu;

enum { MAX_KINDS = 16 };

/* Ends with NULL. */
extern const struct kind *const kinds[];

/* Returns the kind's place in `kinds`, or -1. */
int kind_find(const char *name, size_t length);

#endif
