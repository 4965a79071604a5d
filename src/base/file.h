/* file.h: whole reads and writes. Each returns false with errno set. */
#ifndef WICK_BASE_FILE_H
#define WICK_BASE_FILE_H

#include "base/vec.h"

#include <limits.h>
#include <stdint.h>
#include <sys/types.h>

typedef VEC(uint8_t) byte_vec;

/* Appends all that is left in `fd`. Fails with EFBIG past `max_size`. The caller frees `bytes`
 * either way. */
bool file_read_all(int fd, size_t max_size, byte_vec *bytes);

/* The same for the file at `path`. */
bool file_read_path(const char *path, size_t max_size, byte_vec *bytes);

bool file_write_all(int fd, const void *bytes, size_t size);

/* This fraction of the descriptors that the process may have, and at least 1. Whatever is kept open
 * by choice keeps within a share, so that there are always some for the work at hand. */
size_t file_descriptor_share(size_t divisor);

/* A path in the user's cache: under WICK_CACHE, or /var/cache/wick for root, or ~/.cache/wick.
 * Returns false if there is none. */
bool file_cache_path(const char *name, char path[static PATH_MAX]);

/* Creates the missing directories above `path`. */
bool file_make_parents(const char *path, mode_t mode);

#endif
