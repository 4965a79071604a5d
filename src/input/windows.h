/* windows.h: when a directory was being recorded.
 *
 * A window in which a kind had no samples leaves no file of that kind. But all kinds share their
 * windows, and the agent stores one of them, usually `wall`, in every window. */
#ifndef WICK_INPUT_WINDOWS_H
#define WICK_INPUT_WINDOWS_H

#include "input/sources.h"

/* A wait or a span is in the window that it ends in. Those that end this long after a period are
 * still found, and those in a window that starts this long after it began are still cut. */
#define WINDOWS_REACH_NS INT64_C(60000000000)

/* What the profile says of itself. It starts at 0 if it does not say. */
struct period window_of_profile(const struct wick_profile *profile);

/* Whether a file's kind is of waits or spans. */
bool file_has_intervals(const char *name);

/* When the input's windows that may have something of the period start. It reads a few of them. */
struct period windows_reaching(const struct input *input, const struct input_options *options);

/* Whether a window that has only sums counts for a period. */
bool window_overlaps(struct period window, struct period period);

typedef VEC(struct period) period_vec;

/* Appends the windows that have no file of the input's kind, cut to the period. Returns false if
 * memory ran out. */
bool windows_find_idle(const struct input *input, const struct input_options *options,
                       period_vec *idle);

/* When one of the input's snapshots begins to stand for a period. It is taken as a window ends, and
 * belongs with the other kinds of that window. So that is the window's start, or the time of the
 * snapshot before if that is later. One that was taken in no window has its own time. */
int64_t windows_start_of_snapshot(const struct input *input, const struct source *snapshot);

#endif
