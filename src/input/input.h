/* input.h: from what the user names to profiles. */
#ifndef WICK_INPUT_INPUT_H
#define WICK_INPUT_INPUT_H

#include "base/file.h"

#include <wick/profile_formats.h>

#define INPUT_DEFAULT_KIND "cpu" /* The first of `profile_kinds`. */

/* A source holds one profile: it is a file, a URL, "-" for standard input, or a live process
 * such as "pid:1234" (live.h). */

struct source_title {
    char text[512];
};

/* What messages call a source. It never has a URL's credentials. */
struct source_title source_title(const char *name);

/* As `wick_profile_read`, and demangles the names that perf has left mangled. */
int source_parse(const void *bytes, size_t size, const struct wick_read_options *options,
                 struct wick_profile **profile, const char **format, struct wick_error *err);

/* The same for what a source holds, with errors that name it. */
int source_read(const char *name, struct wick_profile **profile, struct wick_error *err);

/* Zero means the default. */
struct input_options {
    const char *kind;           /* Of the files to take from a directory, or of a capture. */
    const char *type;           /* The sample type that is wanted, which may tell the kind. */
    const char *preferred_kind; /* Taken where a directory has it, if neither of those is given. */
    const char *kind_option;    /* What the user calls `kind`, for errors: "--kind". */
    bool is_strict;             /* A directory's unreadable file is an error, and not left out. */

    /* Only profiles that start from `since_ns` on, and before `until_ns`. */
    bool has_period;
    int64_t since_ns, until_ns;

    void (*warn)(void *context, const char *message);
    void (*progress)(void *context, size_t n_done, size_t n_sources); /* Before each source. */
    void (*finished)(void *context);                                  /* After the last. */
    bool (*is_cancelled)(void *context); /* Asked between sources. True makes the call fail. */
    void *context;
    const struct live_wait *live_wait; /* For a download, or a capture from a live process. */
};

/* Appends what the source holds. Errors do not name it. The caller frees `bytes` either way. */
int source_read_bytes(const char *name, const struct input_options *input, byte_vec *bytes,
                      struct wick_error *err);

struct input_sum {
    struct wick_profile *profile; /* The caller's to free. NULL after a failure. */
    size_t n_profiles;
    size_t n_idle;            /* Windows that were recorded, and had nothing to store. */
    int64_t start_ns, end_ns; /* Of the first window and the last; 0 if unknown. */
    const char *format;       /* "mixed" if they differ. */
};

/* Adds up the profiles that the inputs stand for, one at a time.
 *   A source      stands for itself. Of snapshots of one process, only the newest counts.
 *   A directory   stands for its files of one kind, or failing that its newest run's. Of a kind
 *                 that is a snapshot, such as heap, only the newest counts. Idle windows count in
 *                 the duration. A file that cannot be read is left out, with a warning and a
 * comment. No input      stands for the newest run under ./wick-profiles. Finding none is an error
 * that says what there is. A lone profile is given as it was read. */
int input_add_up(const char *const *names, size_t count, const struct input_options *options,
                 struct input_sum *sum, struct wick_error *err);

#endif
