/* tree.h: a profile as Instana's call sites: a tree keyed by function, file and line, where
 * each node has its own count and amount. */
#ifndef WICK_UPLOAD_INSTANA_TREE_H
#define WICK_UPLOAD_INSTANA_TREE_H

#include "base/file.h"

#include <wick/profile.h>

/* A frame is two levels of JSON, and common parsers stop at 1,000. */
enum { INSTANA_MAX_DEPTH = 256 };

/* Appends the JSON array of roots in at most `max_size` bytes, which must be 1 KiB or more.
 * `profile` is from `sample_types_extract`. Times are written in milliseconds, and with only a
 * count, that is the measurement too. Siblings go heaviest first, then by name, file and line.
 *
 * Totals are always kept. The middle of a deeper stack becomes "[omitted frames]", an empty stack
 * "[no stack]", and the lightest calls that do not fit "[other]" under their caller. */
int instana_tree_write(const struct wick_profile *profile, size_t max_size, byte_vec *out,
                       struct wick_error *err);

#endif
