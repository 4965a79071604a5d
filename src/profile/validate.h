/* validate.h: the rules for one entry, shared by the builders, the parser and the validator. */
#ifndef WICK_PROFILE_VALIDATE_H
#define WICK_PROFILE_VALIDATE_H

#include "base/error.h"
#include "profile/model.h"

/* Fails with WICK_ERR_LIMIT if there are more than `limit` of `what`, a plural. */
int validate_limit(size_t count, size_t limit, const char *what, struct wick_error *err);

/* Reports the first error in building. A profile that has none is valid. */
static inline int validate_built(const struct wick_profile *profile, struct wick_error *err)
{
    if (!profile)
        return wick_fail_memory(err);
    if (profile->failure.code != WICK_OK && err)
        *err = profile->failure;
    return profile->failure.code;
}

int validate_location(const struct wick_profile *profile, const struct wick_location *location,
                      struct wick_error *err);

/* Checks the sample's counts, and reads none of its arrays. */
int validate_sample_shape(const struct wick_profile *profile, const struct wick_sample *sample,
                          struct wick_error *err);

int validate_sample(const struct wick_profile *profile, const struct wick_sample *sample,
                    struct wick_error *err);

#endif
