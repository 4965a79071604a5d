/* replace.h: writes a file that the user named, whole or not at all. */
#ifndef WICK_BASE_REPLACE_H
#define WICK_BASE_REPLACE_H

#include <stdbool.h>
#include <stddef.h>

/* A file that exists keeps its mode, and after a failure its content; a link to it is followed.
 * Returns false with errno set. For regular files only. */
bool replace_file(const char *path, const void *bytes, size_t size);

#endif
