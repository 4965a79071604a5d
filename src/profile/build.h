/* build.h: the builders, for entries whose strings and ids are already the profile's own. */
#ifndef WICK_PROFILE_BUILD_H
#define WICK_PROFILE_BUILD_H

#include "profile/model.h"

wick_id build_function(struct wick_profile *profile, const struct wick_function *function);
void build_sample(struct wick_profile *profile, const struct wick_sample *sample);

#endif
