/* gzip.h: inflates and deflates whole buffers. */
#ifndef WICK_PROFILE_PPROF_GZIP_H
#define WICK_PROFILE_PPROF_GZIP_H

#include "base/file.h"

#include <wick/profile.h>

/* Each fills `out`, which starts empty and which the caller frees either way. */
int gzip_deflate(const uint8_t *bytes, size_t size, byte_vec *out, struct wick_error *err);
int gzip_inflate(const uint8_t *bytes, size_t size, byte_vec *out, struct wick_error *err);

typedef int profile_parser(const uint8_t *bytes, size_t size, struct wick_profile **profile,
                           struct wick_error *err);

/* Calls `parse` on the bytes. If they are gzip, of any number of members, it inflates them first,
 * within the limits of <wick/profile.h>. `parse` never gets an empty input. */
int gzip_parse(const uint8_t *bytes, size_t size, profile_parser *parse,
               struct wick_profile **profile, struct wick_error *err);

#endif
