/* bookkeeping.h: the comments that the agent writes for readers, and not for people. No report
 * shows them. Older files have neither. */
#ifndef WICK_PROFILE_BOOKKEEPING_H
#define WICK_PROFILE_BOOKKEEPING_H

#include <wick/profile.h>

/* "Run: 0123456789abcdef 7": the run, and the window's number in it. That starts at 1 and rises
 * whatever the clock does. A merged profile is no window, and does not have it. */
#define COMMENT_RUN "Run: "
/* "Threshold: 1000000 ns": shorter waits were sampled. */
#define COMMENT_THRESHOLD "Threshold: "

/* A number on heap and wall samples: only one in so many of those that were due was taken. */
#define LABEL_WEIGHT "sample_weight"

/* Whether it names a lock by its address, which means nothing beyond one process. */
bool label_is_address(const struct wick_label *label);

/* Whether the name is that of a function with no symbol, in the binary of this base name. */
bool function_is_address(const char *name, const char *file);

struct run_window {
    uint64_t run;
    uint64_t number; /* 0 if unknown. */
};

struct run_window comment_run_window(const char *comment);
struct run_window profile_run_window(const struct wick_profile *profile);

/* The largest that the profile states, or -1. */
int64_t profile_threshold_ns(const struct wick_profile *profile);

bool comment_is_bookkeeping(const char *comment);

#endif
