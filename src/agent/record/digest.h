/* digest.h: tells whether two profiles say the same, whatever their order and ids. */
#ifndef WICK_AGENT_RECORD_DIGEST_H
#define WICK_AGENT_RECORD_DIGEST_H

#include <wick/profile.h>

/* Each is 0 for a profile that has none. */
uint64_t digest_samples(const struct wick_profile *profile);
uint64_t digest_comments(const struct wick_profile *profile);

#endif
