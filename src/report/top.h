/* top.h: the functions of a profile, ranked by their own cost.
 *
 *     struct top top = {0};
 *     if (top_add(&top, profile, NULL, &err) == WICK_OK)
 *         top_print_summary(&top, 5, stderr);
 *     top_free(&top);
 *
 * The counting is that of Go's pprof. Functions with the same name are one row, and an inlined
 * function has its own. The profile's drop_frames applies. */
#ifndef WICK_REPORT_TOP_H
#define WICK_REPORT_TOP_H

#include "base/interner.h"

#include <stdio.h>
#include <wick/profile.h>

struct top_row {
    const char *name;
    int64_t flat; /* In samples whose leaf it is. */
    int64_t cum;  /* In samples that have it anywhere, however often. */
};

struct top_tally {
    int64_t flat;
    int64_t cum;
    uint64_t last_sample; /* The last that was added to `cum`, counting from 1. */
};

/* A zeroed one is empty. It owns its strings, so it may outlive the profiles. */
struct top {
    const char *type; /* NULL until a profile is added. */
    const char *unit;
    int64_t total; /* Of absolute values; of the base alone, if the profile is a comparison. */
    int64_t duration_ns;
    size_t n_profiles;
    VEC(struct top_row) rows; /* By absolute flat, then by name. None is all zero. */
    struct interner comments;

    /* What the above is worked out from. */
    struct interner names;
    VEC(struct top_tally) tallies; /* By the name's number. */
    int64_t magnitude;             /* The sum of absolute values, so no tally can be larger. */
    int64_t base_magnitude;
    uint64_t n_samples;
};

/* Adds a profile's values of the sample type called `type`. NULL means the type of the profiles
 * already added, or else this one's default. After a failure, `top` is fit only to be freed. */
int top_add(struct top *top, const struct wick_profile *profile, const char *type,
            struct wick_error *err);

void top_free(struct top *top);

/* Each printer shows the first `max_rows` rows, or all if that is 0. Text is fitted and coloured
 * if `out` is a terminal. */

/* A heading, the table and the comments. */
void top_print_table(const struct top *top, size_t max_rows, FILE *out);

/* Only rows with a cost of their own, indented, with no heading: "  41.2%  1.20s  parse". */
void top_print_summary(const struct top *top, size_t max_rows, FILE *out);

int top_print_json(const struct top *top, size_t max_rows, FILE *out, struct wick_error *err);

#endif
