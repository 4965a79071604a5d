/* program_run.h: profiles of one small imaginary program, which have much in common. */
#ifndef WICK_TESTS_PROGRAM_RUN_H
#define WICK_TESTS_PROGRAM_RUN_H

#include <wick/profile.h>

/* The seed picks the load addresses, the unit of time and the samples. The types are samples and
 * cpu. Functions are f0 to f11, in a.c, b.c and c.c; mappings are /bin/app and /lib/libx.so. */
struct wick_profile *program_run(uint64_t seed);

#endif
