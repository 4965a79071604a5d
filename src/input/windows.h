/* windows.h: when a directory was being recorded.
 *
 * A window in which a kind had no samples leaves no file of that kind. But all kinds share their
 * windows, and the agent stores one of them, usually `wall`, in every window. */
#ifndef WICK_INPUT_WINDOWS_H
#define WICK_INPUT_WINDOWS_H

#include "input/sources.h"

struct window {
    int64_t start_ns, duration_ns;
};

typedef VEC(struct window) window_vec;

/* Appends the windows that start in [since_ns, until_ns) and have no file of the input's kind.
 * Returns false if memory ran out. */
bool windows_find_idle(const struct input *input, int64_t since_ns, int64_t until_ns,
                       window_vec *idle);

/* When one of the input's snapshots begins to stand for a period. It is taken as a window ends, and
 * belongs with the other kinds of that window. So that is the window's start, or the time of the
 * snapshot before if that is later. One that was taken in no window has its own time. */
int64_t windows_start_of_snapshot(const struct input *input, const struct source *snapshot);

#endif
