/* kinds.h: what a reader knows of each kind of profile. They are those of kinds/table.h.
 *
 * A file's kind is the start of its name. A name that is in no row is a program's custom profile.
 */
#ifndef WICK_PROFILE_KINDS_H
#define WICK_PROFILE_KINDS_H

#include <stdbool.h>
#include <stddef.h>

struct profile_kind {
    const char *name;
    const char *description;
    const char *count_type, *amount_type; /* Its sample types. The second may be NULL. */
    bool is_snapshot;                     /* It holds a state, and is not a sum over a window. */
    bool of_allocations;                  /* Its stacks end at the caller of an allocator. */
    bool of_intervals; /* Each counts when it ends, and may be older than its window. */
    bool is_foreign;   /* Only other tools write it. */
};

/* In the order in which they are offered: the first is the default. The last row has no name. */
extern const struct profile_kind profile_kinds[];

/* The kind whose name is the first `length` bytes of `name`, or NULL. */
const struct profile_kind *profile_kind_find(const char *name, size_t length);

bool profile_kind_has_type(const struct profile_kind *kind, const char *sample_type);
/* The first kind that has this sample type, or NULL. */
const struct profile_kind *profile_kind_of_type(const char *sample_type);

/* Whether a sample type measures a state, so that its values do not grow with the time recorded. */
bool sample_type_is_snapshot(const char *sample_type);

#endif
