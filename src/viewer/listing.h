/* listing.h: the kinds and the windows that directories hold. With no `inputs`, each
 * function looks at the newest run. */
#ifndef WICK_VIEWER_LISTING_H
#define WICK_VIEWER_LISTING_H

#include "base/interner.h"
#include "input/sources.h"

bool viewer_are_directories(const char *const *inputs, size_t n_inputs);

/* Adds to `kinds`: first the one that other commands would read, then the rest. Adds none if the
 * files' names say nothing of kinds. */
int viewer_list_kinds(const char *const *inputs, size_t n_inputs,
                      const struct input_options *options, struct interner *kinds,
                      struct wick_error *err);

/* The files of the options' kind and period, oldest first; or none, if they make no timeline. The
 * caller frees `windows` either way. */
int viewer_list_windows(const char *const *inputs, size_t n_inputs,
                        const struct input_options *options, source_vec *windows,
                        struct wick_error *err);

#endif
