/* threads.h: reads a profile of threads or goroutines. */
#ifndef WICK_INPUT_THREADS_H
#define WICK_INPUT_THREADS_H

#include "input/input.h"

/* `input` is as for `input_add_up`, and may be NULL. A goroutine dump keeps its lines as Go printed
 * them (formats/go_listing.h), and `threads_is_listing` is then true. */
int threads_read(const char *input, struct input_options options, struct wick_profile **profile,
                 struct wick_error *err);
int threads_read_bytes(const void *bytes, size_t size, struct wick_profile **profile,
                       struct wick_error *err);

bool threads_is_listing(const struct wick_profile *profile);

#endif
