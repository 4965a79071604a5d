/* folded.h: profiles to and from lines of "root;leaf VALUE", to state cases briefly. */
#ifndef WICK_TESTS_FOLDED_H
#define WICK_TESTS_FOLDED_H

#include <wick/profile.h>

/* Has one sample type. */
struct wick_profile *from_folded(const char *type, const char *unit, const char *lines);

/* Compares the default type's stacks, in order. */
void assert_folded(const struct wick_profile *profile, const char *lines);

int64_t usage_of(const struct wick_profile *profile, const char *type, const char *function);

#define assert_ok(call) assert_int_equal(call, WICK_OK)

#endif
