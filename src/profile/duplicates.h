/* duplicates.h: finds the earlier entry that equals the last one of a table. */
#ifndef WICK_PROFILE_DUPLICATES_H
#define WICK_PROFILE_DUPLICATES_H

#include "profile/model.h"

/* Each returns an index: the last entry's own if it has no duplicate, or if memory ran out, which
 * fails the profile. The caller must remove a last entry that has a duplicate. */
size_t duplicate_of_last_mapping(struct wick_profile *profile);
size_t duplicate_of_last_function(struct wick_profile *profile);
size_t duplicate_of_last_location(struct wick_profile *profile);

/* Samples are duplicates if they have the same stack and labels, whatever their values. */
size_t duplicate_of_last_sample(struct wick_profile *profile);

/* Hashes a run of samples, and starts to fetch what finding their duplicates will read. */
void duplicates_prefetch_samples(const struct wick_profile *profile, size_t first, size_t count,
                                 uint64_t *hashes);

/* `duplicate_of_last_sample`, given its hash, where every other sample is in the index. */
size_t duplicate_of_hashed_sample(struct wick_profile *profile, uint64_t hash);

#endif
