/* duplicates.h: finds the earlier entry that equals the last one of a table. */
#ifndef WICK_PROFILE_DUPLICATES_H
#define WICK_PROFILE_DUPLICATES_H

#include "profile/model.h"

/* Each returns an index: the last entry's own if it has no twin, or if memory ran out, which fails
 * the profile. The caller must remove a last entry that has a twin. */
size_t twin_of_last_mapping(struct wick_profile *profile);
size_t twin_of_last_function(struct wick_profile *profile);
size_t twin_of_last_location(struct wick_profile *profile);

/* Samples are twins if they have the same stack and labels, whatever their values. */
size_t twin_of_last_sample(struct wick_profile *profile);

/* Hashes a run of samples, and starts to fetch what finding their twins will read. */
void twins_prefetch_samples(const struct wick_profile *profile, size_t first, size_t count,
                            uint64_t *hashes);

/* `twin_of_last_sample`, given its hash, where every other sample is in the index. */
size_t twin_of_hashed_sample(struct wick_profile *profile, uint64_t hash);

#endif
