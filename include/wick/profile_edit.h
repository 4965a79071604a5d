/* wick/profile_edit.h: merges, subtracts, scales and filters profiles, by the rules of Go's pprof.
 * <wick/profile.h> includes it.
 *
 * A call that makes a profile gives NULL on failure. A call that changes one leaves it as it was on
 * failure. A sum that does not fit in 64 bits is WICK_ERR_LIMIT. */
#ifndef WICK_PROFILE_EDIT_H
#define WICK_PROFILE_EDIT_H

#include <wick/api.h>
#include <wick/profile.h>

WICK_API_BEGIN

/* Merging
 *
 * The result has the sample types that all inputs have, in the first one's order, each in the
 * finest unit that any input uses. It has the earliest time, the sum of the durations, the largest
 * period, and every comment but wick's "Run:", which numbers one window. Mappings are matched by
 * build id, or else by file name, so runs with randomized addresses merge. Samples with the same
 * stack and labels add up; those that come to zero are left out, as is everything that no sample
 * refers to. */

/* Holds the sum so far and none of the inputs, which the caller may free one by one. */
struct wick_merger;

/* Returns NULL if memory ran out. The other calls report that, so it need not be checked. */
struct wick_merger *wick_merger_new(void);
void wick_merger_free(struct wick_merger *merger);

/* Fails with WICK_ERR_ARGUMENT, and leaves the merger as it was, if the profile has no sample type
 * in common with the others, a unit that cannot be converted, or another period type. After an
 * overflow, a limit or no memory, every later call fails in the same way. */
int wick_merger_add(struct wick_merger *merger, const struct wick_profile *profile,
                    struct wick_error *err);

/* Hands over the sum, and leaves the merger empty. Fails if nothing was added. */
int wick_merger_take(struct wick_merger *merger, struct wick_profile **merged,
                     struct wick_error *err);

int wick_profile_merge(const struct wick_profile *const *profiles, size_t count,
                       struct wick_profile **merged, struct wick_error *err);

enum wick_subtract_flag {
    /* As pprof's -diff_base: the base's samples stay apart, negated and with the label below, so
     * that a report can give shares of the base's total. Without it, equal samples cancel. */
    WICK_SUBTRACT_KEEP_BASE = 1,
    /* First scales each sample type of the profile so that its total is the base's. */
    WICK_SUBTRACT_NORMALIZE = 2
};

#define WICK_BASE_LABEL_KEY "pprof::base"
#define WICK_BASE_LABEL_TEXT "true"

/* Merges the profile with the negated base. `flags` is a sum of `wick_subtract_flag`. */
int wick_profile_subtract(const struct wick_profile *profile, const struct wick_profile *base,
                          unsigned flags, struct wick_profile **difference, struct wick_error *err);

/* Changing one profile */

/* Multiplies every value, rounding halves away from zero. Drops samples that become all zero. */
int wick_profile_scale(struct wick_profile *profile, double factor, struct wick_error *err);

/* Keeps these sample types, in this order. Drops samples that become all zero. An unknown name
 * fails as in `wick_profile_find_sample_type`. */
int wick_profile_select_sample_types(struct wick_profile *profile, const char *const *names,
                                     size_t count, struct wick_error *err);

/* Adds up equal samples, and removes zero ones and whatever none refers to. Ids change. */
int wick_profile_compact(struct wick_profile *profile, struct wick_error *err);

/* Cuts the stacks as WICK_PROFILE_DROP_FRAMES and WICK_PROFILE_KEEP_FRAMES ask, and clears both. */
int wick_profile_apply_drop_frames(struct wick_profile *profile, struct wick_error *err);

/* NULL, "" and 0 mean "no such filter". A pattern is PCRE2. It matches a frame if it is found
 * anywhere in the function's name, its source file's name, or its mapping's file name. */
struct wick_filter {
    size_t size;        /* sizeof(struct wick_filter), as the caller compiled it. */
    const char *focus;  /* Keeps only the samples that have a matching frame. */
    const char *ignore; /* Drops the samples that have one. */
    const char *hide;   /* Takes matching frames out of stacks, and drops samples left with none. */
    /* Each is "KEY=VALUE": the whole text of a string label, or a numeric label in decimal. A
     * sample is kept if, for each key given, it has one of the values given for that key. An empty
     * VALUE is for a sample that lacks the key. */
    const char *const *labels;
    size_t n_labels;
    const char *show; /* As `hide`, for the frames that do not match. */
};

enum wick_filter_part {
    WICK_FILTER_FOCUS = 1,
    WICK_FILTER_IGNORE = 2,
    WICK_FILTER_HIDE = 4,
    WICK_FILTER_LABELS = 8,
    WICK_FILTER_SHOW = 16
};

/* Filters the stacks as they stand: to match pprof, call `wick_profile_apply_drop_frames` first.
 * `unmatched`, which may be NULL, gets the sum of the parts that were given and matched nothing.
 * A malformed pattern or label is WICK_ERR_ARGUMENT. */
int wick_profile_filter(struct wick_profile *profile, const struct wick_filter *filter,
                        unsigned *unmatched, struct wick_error *err);

WICK_API_END

#endif
