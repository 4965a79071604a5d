/* input.h: from what the user names to profiles. */
#ifndef WICK_INPUT_INPUT_H
#define WICK_INPUT_INPUT_H

#include "base/file.h"

#include <wick/profile.h>

#define INPUT_DEFAULT_KIND "cpu"

/* A source holds one profile: it is a file, a URL, "-" for standard input, or a live process
 * such as "pid:1234" (live.h). */

struct source_title {
    char text[512];
};

/* What messages call a source. It never has a URL's credentials. */
struct source_title source_title(const char *name);

/* As `wick_profile_read`, with errors that name the source. */
int source_read_with(const char *name, const struct wick_read_options *options,
                     struct wick_profile **profile, const char **format, struct wick_error *err);

static inline int source_read(const char *name, struct wick_profile **profile,
                              struct wick_error *err)
{
    return source_read_with(name, NULL, profile, NULL, err);
}

/* Zero means the default. */
struct input_options {
    const char *kind;           /* Of the files to take from a directory, or of a capture. */
    const char *type;           /* The sample type that is wanted, which may tell the kind. */
    const char *preferred_kind; /* Taken where a directory has it, if neither of those is given. */
    const char *kind_option;    /* What the user calls `kind`, for errors: "--kind". */
    /* Only profiles that start from `since_ns` on, and before `until_ns`. */
    bool has_period;
    int64_t since_ns, until_ns;

    void (*warn)(void *context, const char *message);
    void (*progress)(void *context, size_t n_done, size_t n_sources); /* Before each source. */
    bool (*is_cancelled)(void *context); /* Asked between sources. True makes the call fail. */
    void *context;
    const struct live_wait *live_wait; /* For a download, or a capture from a live process. */
};

/* Appends what the source holds. Errors do not name it. The caller frees `bytes` either way. */
int source_read_bytes(const char *name, const struct input_options *input, byte_vec *bytes,
                      struct wick_error *err);

/* As `source_read_with`. A live process is asked for the kind that `input` implies. */
int source_read_for(const char *name, const struct input_options *input,
                    const struct wick_read_options *options, struct wick_profile **profile,
                    const char **format, struct wick_error *err);

struct input_sum {
    struct wick_profile *profile; /* The caller's to free. NULL after a failure. */
    size_t n_profiles;
    const char *format; /* "mixed" if they differ. */
};

/* Adds up the profiles that the inputs stand for, with two at most in memory beside the sum.
 *   A source      stands for itself.
 *   A directory   stands for its files of one kind, or failing that its newest run's. Of a kind
 *                 that is a snapshot, such as heap, only the newest counts.
 *   No input      stands for the newest run under ./wick-profiles.
 * Finding none is an error that says what there is. A lone profile is given as it was read. */
int input_add_up(const char *const *inputs, size_t n_inputs, const struct input_options *options,
                 struct input_sum *sum, struct wick_error *err);

#endif
