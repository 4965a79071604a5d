/* timed.h: the selection's windows that have times, one at a time, named and filtered. */
#ifndef WICK_SELECTION_TIMED_H
#define WICK_SELECTION_TIMED_H

#include "input/events.h"
#include "selection/selection.h"

struct timed_walk {
    /* The profile's values mean nothing here: its events have them. */
    int (*visit)(void *context, struct timed_profile *timed, struct wick_error *err);
    void *context;

    /* These add up over calls. They start zeroed. */
    size_t n_timed, n_sums; /* Windows. */
    uint64_t n_let_go;
};

/* Walks inputs that are open, with these options. */
int selection_walk(const struct selection *selection, const input_vec *inputs,
                   const struct input_options *options, struct timed_walk *walk,
                   struct wick_error *err);

/* Walks each of these kinds that a directory has, and each other input once. `kinds` ends with
 * NULL. A first of "wall" falls back on "cpu". It is an error if no window has times. */
int selection_walk_kinds(const struct selection *selection, const char *const *kinds,
                         struct timed_walk *walk, struct wick_error *err);

#endif
