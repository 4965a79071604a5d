#include "profile/kinds.h"

#include "base/text.h"
#include "kinds/table.h"

#include <string.h>

#define ROW(name, place, records, traits, count, amount, unit, period, period_unit, description) \
    [place] = {#name,                                                                            \
               description,                                                                      \
               count,                                                                            \
               amount,                                                                           \
               ((traits)&KIND_SNAPSHOT) != 0,                                                    \
               ((traits)&KIND_OF_ALLOCATIONS) != 0,                                              \
               ((traits)&KIND_OF_INTERVALS) != 0,                                                \
               false},

// clang-format off
const struct profile_kind profile_kinds[] = {
    KINDS(ROW)
    [12] = {"goroutine", "Where each goroutine is", "goroutine", .is_snapshot = true,
            .is_foreign = true},
    [14] = {0},
};
// clang-format on

const struct profile_kind *profile_kind_find(const char *name, size_t length)
{
    for (const struct profile_kind *kind = profile_kinds; kind->name; kind++)
        if (strlen(kind->name) == length && strncmp(kind->name, name, length) == 0)
            return kind;
    return NULL;
}

bool profile_kind_has_type(const struct profile_kind *kind, const char *sample_type)
{
    return strcmp(kind->count_type, sample_type) == 0 ||
           (kind->amount_type && strcmp(kind->amount_type, sample_type) == 0);
}

const struct profile_kind *profile_kind_of_type(const char *sample_type)
{
    for (const struct profile_kind *kind = profile_kinds; kind->name; kind++)
        if (profile_kind_has_type(kind, sample_type))
            return kind;
    return NULL;
}

bool sample_type_is_snapshot(const char *sample_type)
{
    const struct profile_kind *const kind = profile_kind_of_type(sample_type);
    /* A custom profile's amount is "inuse_" too. */
    return kind ? kind->is_snapshot : text_starts_with(sample_type, "inuse_");
}
