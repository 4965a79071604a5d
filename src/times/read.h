/* read.h: the one reader of times files. */
#ifndef WICK_TIMES_READ_H
#define WICK_TIMES_READ_H

#include "times/times.h"

enum { TIMES_MAX_EVENTS = 1 << 23 }; /* Of one profile. */

/* Gives the times of the profile, whose kind is `kind`, in no order. `times` starts zeroed, and
 * stays so after a failure or if the file has none for this profile. `is_of_window` tells whether
 * the file is at least that of the profile's run and window. */
int times_read(const void *bytes, size_t size, const char *kind, const struct wick_profile *profile,
               struct times *times, bool *is_of_window, struct wick_error *err);

#endif
