/* twins.h: finds the earlier entry that equals the last one of a table. */
#ifndef WICK_PROFILE_TWINS_H
#define WICK_PROFILE_TWINS_H

#include "profile/model.h"

/* Each returns an index: the last entry's own if it has no twin, or if memory ran out, which fails
 * the profile. The caller must remove a last entry that has a twin. */
size_t twin_of_last_mapping(struct wick_profile *profile);
size_t twin_of_last_function(struct wick_profile *profile);
size_t twin_of_last_location(struct wick_profile *profile);

/* Samples are twins if they have the same stack and labels, whatever their values. */
size_t twin_of_last_sample(struct wick_profile *profile);

#endif
