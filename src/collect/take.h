/* take.h: what a capture held at one moment, before it has names. It refers to nothing in the
 * collector, so another thread may name it (naming.h). */
#ifndef WICK_COLLECT_TAKE_H
#define WICK_COLLECT_TAKE_H

#include "binaries/namer.h"
#include "collect/collector.h"
#include "collect/stack_table.h"
#include "times/log.h"

typedef VEC(struct binary_view) binary_views;

struct take {
    unsigned traits; /* Its kind's. */
    bool keeps_dispatch_frames;

    /* Its sample types, times, period and comments. Add comments here. */
    struct wick_profile *header;
    /* As in a stack table. But a native frame's owner is a place in `binaries`, and that of a
     * generated one is its name. Names are numbers in `texts`, as are sets of labels and of tags.
     */
    VEC(struct stack_node) nodes;
    VEC(struct stack_row) rows;
    binary_views binaries;
    binary_views suspects; /* Executables that may have an allocator which the kind misses. */
    struct interner texts; /* Number 0 is "". */
    struct time_log log;   /* Of `rows`. It is zeroed unless times were kept. */
    bool lacks_memory;
};

/* `time_ns` is Unix time. Returns NULL if memory ran out. */
struct take *take_new(const struct collector *collector, const struct kind *kind, int64_t time_ns,
                      int64_t duration_ns);

void take_add_table(struct take *take, struct collector *collector,
                    const struct stack_table *table);

/* Adds a binary, unless it is there already or the list is long. The second does so for a copy. */
void suspects_add(binary_views *suspects, struct binary *binary);
void suspects_add_all(binary_views *suspects, const binary_views *others);
void suspects_free(binary_views *suspects);

/* Takes NULL. */
void take_free(struct take *take);

#endif
