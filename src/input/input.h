/* input.h: from what the user names to profiles. */
#ifndef WICK_INPUT_INPUT_H
#define WICK_INPUT_INPUT_H

#include "base/file.h"
#include "times/times.h"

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
                 struct wick_profile **profile, const char **format, struct times *times,
                 struct wick_error *err);

/* The same for what a source holds, with errors that name it. */
int source_read(const char *name, struct wick_profile **profile, struct wick_error *err);

/* What was read from pipes, so that they can be read again. A zeroed one is empty. */
struct source_cache {
    struct interner names; /* Numbered as `contents` are. */
    VEC(byte_vec) contents;
};

void source_cache_free(struct source_cache *cache);

/* Zero means the default. */
struct input_options {
    const char *kind;           /* Of the files to take from a directory, or of a capture. */
    const char *type;           /* The sample type that is wanted, which may tell the kind. */
    const char *preferred_kind; /* Taken where a directory has it, if neither of those is given. */
    const char *kind_option;    /* What the user calls `kind`, for errors: "--kind". */
    bool is_strict;             /* A directory's unreadable file is an error, and not left out. */

    /* Only what happened in this period. Where there are only sums, the windows that overlap it. */
    bool has_period;
    struct period period;
    /* Only the windows that start in this one. */
    bool has_starts;
    struct period starts;
    int32_t tid; /* Only this thread, which needs times. */

    bool hides_comments; /* So one on how well the period was kept is a warning too. */
    struct source_cache *cache;

    void (*warn)(void *context, const char *message);
    void (*progress)(void *context, size_t n_done, size_t n_sources); /* Before each source. */
    void (*finished)(void *context);                                  /* After the last. */
    bool (*is_cancelled)(void *context); /* Asked between sources. True makes the call fail. */
    void *context;
    const struct live_wait *live_wait; /* For a download, or a capture from a live process. */
};

static inline struct period input_period(const struct input_options *options)
{
    return options->has_period ? options->period : PERIOD_ALWAYS;
}

static inline struct period input_starts(const struct input_options *options)
{
    return options->has_starts ? options->starts : PERIOD_ALWAYS;
}

/* Warns, after the name of the source unless that is NULL. */
void input_warn(const struct input_options *options, const char *name, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Appends what the source holds. Errors do not name it. The caller frees `bytes` either way. */
int source_read_bytes(const char *name, const struct input_options *input, byte_vec *bytes,
                      struct wick_error *err);

/* Reads and parses it, with warnings. Errors do not name it. `times` starts zeroed or is NULL, and
 * gets those that the format itself holds. */
int source_load(const char *name, const struct input_options *options,
                struct wick_profile **profile, const char **format, struct times *times,
                struct wick_error *err);

struct input_sum {
    struct wick_profile *profile; /* The caller's to free. NULL after a failure. */
    size_t n_profiles;
    size_t n_idle;        /* Windows that were recorded, and had nothing to store. */
    struct period extent; /* From the first window to the last; zero if unknown. */
    const char *format;   /* "mixed" if they differ. */
    bool has_own_times;   /* That format holds them. */
};

/* Adds up the profiles that the inputs stand for, one at a time.
 *   A source      stands for itself. Of snapshots of one process, only the newest counts.
 *   A directory   stands for its files of one kind, or failing that its newest run's. Of a kind
 *                 that is a snapshot, such as heap, only the newest counts. Idle windows count in
 *                 the duration. A file that cannot be read is left out, with a warning and a
 *                 comment.
 *   No input      stands for the newest run under ./wick-profiles.
 * Finding none is an error that says what there is. A lone profile is given as it was read, unless
 * the period cuts it. */
int input_add_up(const char *const *names, size_t count, const struct input_options *options,
                 struct input_sum *sum, struct wick_error *err);

#endif
