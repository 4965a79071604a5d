/* kind.h: the kinds of profile that the agent records (kinds/table.h). */
#ifndef WICK_COLLECT_KINDS_KIND_H
#define WICK_COLLECT_KINDS_KIND_H

#include "arena/settings.h"

#include <wick/profile.h>

enum { SAMPLE_VALUES = 2 };

struct kind {
    const char *name;
    struct wick_value_type sample_types[SAMPLE_VALUES]; /* The second may be left out. */
    struct wick_value_type period_type;
    uint64_t records; /* A sum of RECORDS_ values. */
    unsigned traits;  /* A sum of KIND_ values. */
};

#define KIND_DECLARATION(name, ...) extern const struct kind kind_##name;
KINDS(KIND_DECLARATION)

/* Stands for every custom kind in a plan. It cannot be captured. */
extern const struct kind kind_custom;

enum { MAX_KINDS = 16 };

/* Ends with NULL. */
extern const struct kind *const kinds[];

/* Returns the kind's place in `kinds`, or -1. */
int kind_find(const char *name, size_t length);

/* That of `kind_custom` for a custom kind. */
int kind_place(const struct kind *kind);

/* Its RECORDS_ values, and those that it is the better for where there is a probe. */
static inline uint64_t kind_draws_on(const struct kind *kind)
{
    return kind->records | (kind->records & RECORDS_RESIDENT ? RECORDS_HEAP | RECORDS_MAPPINGS : 0);
}

int64_t kind_period(const struct kind *kind, const struct settings *settings);

#endif
