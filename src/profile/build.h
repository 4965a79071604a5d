/* build.h: the builders, for entries whose strings and ids are already the profile's own. */
#ifndef WICK_PROFILE_BUILD_H
#define WICK_PROFILE_BUILD_H

#include "profile/model.h"

wick_id build_function(struct wick_profile *profile, const struct wick_function *function);

/* `wick_profile_add_sample`, for any strings. Returns the index of the sample that has the values.
 */
size_t build_add_sample(struct wick_profile *profile, const struct wick_sample *sample);

/* Samples are added in batches, so that their cache misses overlap. `build_sample` appends one, and
 * `build_merge_samples` adds each of up to SAMPLE_BATCH new ones to its duplicate, if it has one.
 */
enum { SAMPLE_BATCH = 32 };
void build_merge_samples(struct wick_profile *profile);
void build_sample(struct wick_profile *profile, const struct wick_sample *sample);

#endif
