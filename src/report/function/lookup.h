/* lookup.h: the functions that a user means by FUNCTION.
 *
 * The first of these that finds any decides: the exact name; the name without its parameters and
 * template arguments; that without its outer scopes; a pattern found anywhere in the name. */
#ifndef WICK_REPORT_FUNCTION_LOOKUP_H
#define WICK_REPORT_FUNCTION_LOOKUP_H

#include "base/interner.h"

#include <wick/profile.h>

enum lookup_reach { LOOKUP_NAMES, LOOKUP_PATTERNS };

/* Adds the names, from those in the profile's stacks, to `chosen`. Finding none is
 * WICK_ERR_NOT_FOUND, with a suggestion. */
int lookup_functions(const struct wick_profile *profile, const char *sample_type, const char *typed,
                     enum lookup_reach reach, struct interner *chosen, struct wick_error *err);

static inline uint32_t chosen_number(const struct interner *chosen, const char *name)
{
    return interner_find(chosen, name, strlen(name));
}

#endif
