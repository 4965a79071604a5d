/* sources.h: finds the sources that an input stands for. Reads none of them. */
#ifndef WICK_INPUT_SOURCES_H
#define WICK_INPUT_SOURCES_H

#include "base/interner.h"
#include "input/input.h"

struct source {
    char *name;
    int64_t time_ns; /* In a directory: the time in its name, or else when it last changed. */
    bool has_time_in_name;
    bool is_chosen; /* Among a directory's `windows`: it is of the kind that was asked for. */
};

typedef VEC(struct source) source_vec;

struct input {
    source_vec sources; /* The one that was named, or a directory's of one kind, oldest first. */
    bool is_directory;

    /* The rest is for a directory. */
    bool is_snapshot;
    int64_t changed_ns;    /* When a file last came or went. */
    struct interner kinds; /* All that it holds, by name. */
    /* The files of every kind that is no snapshot, if their names give a time, oldest first. */
    source_vec windows;
};

typedef VEC(struct input) input_vec;

/* With no names, gives the newest run. The caller frees `inputs` either way. */
int inputs_open(input_vec *inputs, const char *const *names, size_t count,
                const struct input_options *options, struct wick_error *err);
void inputs_close(input_vec *inputs);

/* `input_add_up`, for as many periods as are wanted of one listing. */
int inputs_add_up(const input_vec *inputs, const struct input_options *options,
                  struct input_sum *sum, struct wick_error *err);

bool input_is_directory(const char *name);

/* Changes when a file comes to a directory or to its newest run, or leaves. `name` is NULL for the
 * folder of runs. */
uint64_t input_directory_version(const char *name);

/* Whether a file or a run was made before the clock stepped back: its time is later than the last
 * change of the directory that holds it. */
bool source_predates_clock_step(const struct source *source, int64_t directory_changed_ns);

/* Appends the files of every kind in a directory and in each run that it holds, oldest first. */
int sources_list_all(source_vec *sources, const char *directory, struct wick_error *err);
void sources_free(source_vec *sources);

/* How much of the start of a file's base name is its kind. */
static inline size_t file_kind_length(const char *file)
{
    return strcspn(file, "-.");
}

/* Whether a base name gives a time, as in KIND-TIME.pb.gz. `time_ns` may be NULL. */
bool file_name_time(const char *file, int64_t *time_ns);

/* Whether a base name is that of a kind that holds a state, a custom profile included. */
bool file_is_snapshot(const char *file);

#endif
