/* random_profile.h: profiles that use every field, and their comparison. */
#ifndef WICK_TESTS_RANDOM_PROFILE_H
#define WICK_TESTS_RANDOM_PROFILE_H

#include <wick/profile.h>

struct wick_profile *random_profile(uint64_t seed);

/* Compares everything that the public interface shows. */
void assert_profiles_equal(const struct wick_profile *a, const struct wick_profile *b);

#endif
