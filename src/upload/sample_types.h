/* sample_types.h: for services that know each kind by fixed sample types, whoever made the profile.
 */
#ifndef WICK_UPLOAD_SAMPLE_TYPES_H
#define WICK_UPLOAD_SAMPLE_TYPES_H

#include <wick/profile.h>

/* Makes a copy with only the kind's count and then its amount, under wick's names and in
 * nanoseconds or bytes. One of the two may be missing. A time is worked out from the count and the
 * period if need be. Fails if the profile has neither, or is a difference. */
int sample_types_extract(const struct wick_profile *profile, const char *kind,
                         struct wick_profile **copy, struct wick_error *err);

#endif
