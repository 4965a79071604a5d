/* events.h: finds the times of profiles, and reads inputs window by window with them. */
#ifndef WICK_INPUT_EVENTS_H
#define WICK_INPUT_EVENTS_H

#include "input/sources.h"

/* The size of a window's times file, in the directory of the file `neighbour`; or 0. */
int64_t times_file_bytes(const char *neighbour, int64_t start_ns);

/* Fills `times`, unless they are known already, from the file beside the profile's. One that is
 * damaged gets a warning. Fails only for lack of memory. */
int source_find_times(const char *name, const struct input_options *options,
                      const struct wick_profile *profile, struct times *times,
                      struct wick_error *err);

/* One source. Its values are whole, and its events are those that reach into the period, on the
 * thread if one was asked for, in the order of `times_sort`. */
struct timed_profile {
    struct wick_profile *profile;
    struct times times;
    char kind[32]; /* "cpu" where a format has times of its own. */
};

void timed_profile_free(struct timed_profile *timed);

/* The caller sets the first two fields, and zeroes the rest. */
struct timed_reader {
    const input_vec *inputs;
    const struct input_options *options;

    size_t input, source;
    struct period starts;
    size_t n_sums; /* Windows in the period that were passed over, having only sums. */
};

/* Gives the next source that has times, or a NULL profile after the last. A directory's file that
 * cannot be read is left out with a warning. The caller frees `timed` either way. */
int timed_reader_next(struct timed_reader *reader, struct timed_profile *timed,
                      struct wick_error *err);

#endif
