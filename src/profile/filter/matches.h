/* matches.h: which of a profile's functions and mappings a filter's pattern is found in. */
#ifndef WICK_PROFILE_FILTER_MATCHES_H
#define WICK_PROFILE_FILTER_MATCHES_H

#include "profile/model.h"

/* Both are by id, and NULL if there was no pattern. */
struct matches {
    bool *functions; /* By name or by source file. */
    bool *mappings;
};

/* `expression` may be NULL or "". The caller frees `matches` either way. */
int matches_init(struct matches *matches, const struct wick_profile *profile,
                 const char *expression, struct wick_error *err);

void matches_free(struct matches *matches);

bool matches_location(const struct matches *matches, const struct wick_location *location);

#endif
