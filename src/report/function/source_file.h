/* source_file.h: finds and reads a source file that a profile names. */
#ifndef WICK_REPORT_FUNCTION_SOURCE_FILE_H
#define WICK_REPORT_FUNCTION_SOURCE_FILE_H

#include "base/file.h"

#include <limits.h>

enum { SOURCE_MAX_BYTES = 64 * 1024 * 1024 };

/* A zeroed one has no lines. */
struct source_file {
    char path[PATH_MAX];
    int64_t modified_ns;
    byte_vec text;
    VEC(const char *) lines;
};

/* Tries the name under each folder, dropping its leading folders one by one; then the name itself.
 * Only a regular text file counts. */
bool source_file_read(struct source_file *file, const char *name, const char *const *folders,
                      size_t n_folders);

/* Counts from 1. NULL if there is no such line. */
const char *source_file_line(const struct source_file *file, int64_t number);

void source_file_free(struct source_file *file);

#endif
