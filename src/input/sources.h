/* sources.h: finds the sources that an input stands for. */
#ifndef WICK_INPUT_SOURCES_H
#define WICK_INPUT_SOURCES_H

#include "base/vec.h"
#include "input/input.h"

struct source {
    char *name;
    bool is_stamped;  /* Its name tells its time, so it need not be read to know that. */
    int64_t time_ns;  /* In a directory: the stamp's, or else when the file last changed. */
    bool is_snapshot; /* Found in a directory, and of a kind that holds a state. */
    bool is_fallback; /* An older snapshot: wanted only if none since the newest was. */
};

typedef VEC(struct source) source_vec;

/* Appends them oldest first, or for a snapshot kind newest first. `input` may be NULL. */
int sources_add(source_vec *sources, const char *input, const struct input_options *options,
                struct wick_error *err);

/* Appends the files of every kind in a directory, and in each run that it holds. Reads none. */
int sources_list_all(source_vec *sources, const char *directory, struct wick_error *err);

/* Of a directory's file: how much of the start of its base name is its kind. */
size_t source_kind_length(const struct source *source);

void sources_free(source_vec *sources);

#endif
