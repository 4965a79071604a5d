/* allocations.h: the counts that heap profiles share: "OBJECTS: BYTES [OBJECTS: BYTES]". */
#ifndef WICK_FORMATS_ALLOCATIONS_H
#define WICK_FORMATS_ALLOCATIONS_H

#include "formats/memory_map.h"

struct amount {
    uint64_t objects;
    uint64_t bytes;
};

struct allocations {
    struct amount live;
    struct amount ever;
};

bool take_allocations(struct slice *line, struct allocations *allocations);

/* `memory_map_push_callers`, without the allocator's own frames. */
void allocations_push_callers(const struct memory_map *map, struct reading *reading,
                              struct slice list);

/* Adds the types of what is live, after those of all that was allocated if `has_history`. */
void allocations_add_types(struct reading *reading, bool has_history);

/* `interval` is the mean of the bytes between samples; 1 if every allocation is there. */
void allocations_set_interval(struct reading *reading, int64_t interval);

/* Appends the sample being read, scaled up to what the sampled allocations stand for. */
void allocations_append_sample(struct reading *reading, struct allocations allocations);

#endif
