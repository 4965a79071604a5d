/* copy.h: copies locations, with their functions and mappings, from one profile to another. Each
 * entry is copied once, when it is first needed. Failures are those of `to`, where they stick. */
#ifndef WICK_PROFILE_COPY_H
#define WICK_PROFILE_COPY_H

#include "profile/filter/drop_frames.h"
#include "profile/string_set.h"

/* The caller sets the first fields, and calls `copier_init`. */
struct copier {
    const struct wick_profile *from;
    struct wick_profile *to;
    struct pruning pruning; /* The lines to leave out. Not owned. */

    /* Each adds an entry to `to`, perhaps changed, and gives its id. The strings and ids that it
     * gets are `to`'s already. A location's address moves with the mapping that it is given. */
    wick_id (*add_mapping)(struct copier *copier, struct wick_mapping mapping);
    wick_id (*add_function)(struct copier *copier, struct wick_function function);
    wick_id (*add_location)(struct copier *copier, struct wick_location location, wick_id original);

    struct id_tables ids; /* The copy of each entry, or 0 until there is one. */
    struct string_map strings;
};

/* Returns false, with nothing to free, if memory ran out. */
bool copier_init(struct copier *copier);
void copier_free(struct copier *copier);

const char *copier_string(struct copier *copier, const char *text);
wick_id copier_mapping(struct copier *copier, wick_id id);
wick_id copier_new_location(struct copier *copier, wick_id id);

static inline wick_id copier_location(struct copier *copier, wick_id id)
{
    return copier->ids.locations[id] ?: copier_new_location(copier, id);
}

#endif
