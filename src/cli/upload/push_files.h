/* push_files.h: finds the profiles that `wick push` was given, and tells their kinds. */
#ifndef WICK_CLI_UPLOAD_PUSH_FILES_H
#define WICK_CLI_UPLOAD_PUSH_FILES_H

#include "base/vec.h"

#include <wick/profile.h>

struct push_file {
    char *name;
    int64_t time_ns;
    struct wick_profile *profile; /* Kept only if the source cannot be read twice. */
    struct wick_error *failure;   /* Why it cannot be read, or NULL. */
};

typedef VEC(struct push_file) push_file_vec;

/* Oldest first. A directory stands for its profiles, or failing that its newest run's; of only one
 * `kind`, unless that is NULL. The caller frees `files` either way. */
int push_files_find(push_file_vec *files, char *const *inputs, const char *kind,
                    struct wick_error *err);
void push_files_free(push_file_vec *files);

struct push_kind {
    char text[65]; /* Empty if nothing tells it. */
};

/* From the file's name, or else its sample types. */
struct push_kind push_file_kind(const char *name, const struct wick_profile *profile);

#endif
