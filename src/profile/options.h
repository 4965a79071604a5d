/* options.h: reads a struct that starts with its own size, from a caller of any age. */
#ifndef WICK_PROFILE_OPTIONS_H
#define WICK_PROFILE_OPTIONS_H

#include <stddef.h>
#include <wick/error.h>

/* Fills `own` from `given`. What an older caller lacks, or all if `given` is NULL, is zero. A newer
 * caller's struct is refused only if it sets a field that `own` does not have. */
int options_read(void *own, size_t own_size, const void *given, struct wick_error *err);

#endif
