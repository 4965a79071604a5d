/* top.h: the functions of a profile, or the values of one of its labels, ranked by their cost.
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

#include "report/report.h"

struct top_row {
    const char *name;
    int64_t flat;                    /* In samples whose leaf it is. */
    int64_t cum;                     /* In samples that have it anywhere, however often. */
    int64_t flat_before, cum_before; /* In a comparison: the base's. */
    struct variance variance;        /* Of the value that it is ranked by. */
};

struct top_tally {
    int64_t flat;
    int64_t cum;
    uint64_t last_sample; /* The last that was added to `cum`, counting from 1. */
};

typedef VEC(struct top_tally) tally_vec;

/* A zeroed one is empty. It owns its strings, so it may outlive the profile. */
struct top {
    const char *label;         /* Set it before `top_add` to rank that label's values. Not owned. */
    const char *title;         /* What the rows are, if neither that nor functions. Not owned. */
    bool is_by_cum;            /* Set it before `top_add` to rank by cum. */
    const struct noise *noise; /* Set it before `top_add` to get variances. Not owned. */

    const char *type;
    const char *unit;
    int64_t total; /* Of absolute values; of the base alone, if the profile is a comparison. */
    int64_t duration_ns;
    VEC(struct top_row) rows;  /* By the size of the cost, then by name. None is all zero. */
    struct interner comments;  /* The profile's, then `problem`. */
    struct wick_error problem; /* Why drop_frames was not applied, if its code is set. */

    /* What the above is worked out from. */
    struct interner header;
    struct interner names;
    tally_vec tallies, base_tallies; /* By the name's number. Each sample goes to one of them. */
    VEC(struct variance) variances;  /* Likewise. */
};

/* Fills an empty `top` with a profile's values of the sample type called `type`, or of its default
 * one if that is NULL. After a failure, `top` is fit only to be freed. */
int top_add(struct top *top, const struct wick_profile *profile, const char *type,
            struct wick_error *err);

/* Leaves only the row of this function, even if it is all zero. Fails with WICK_ERR_NOT_FOUND and
 * the names that may have been meant. */
int top_keep_function(struct top *top, const char *name, struct wick_error *err);

/* The row of any name that is in a stack, by its number: below `tallies.count`. */
struct top_row top_row_of(const struct top *top, uint32_t number);

void top_free(struct top *top);

/* The value that the rows are ranked by, and what it was in the base. */
static inline int64_t top_cost(const struct top *top, const struct top_row *row)
{
    return top->is_by_cum ? row->cum : row->flat;
}

static inline int64_t top_cost_before(const struct top *top, const struct top_row *row)
{
    return top->is_by_cum ? row->cum_before : row->flat_before;
}

/* Each printer shows the first `max_rows` rows, or all if that is 0. Text is fitted and coloured
 * if `out` is a terminal. */

/* A heading, the table and the notes. Changes within the noise come after the others. */
int top_print_table(const struct top *top, const struct report *report, size_t max_rows, FILE *out,
                    struct wick_error *err);

/* Only rows with a cost of their own, indented, with no heading: "  41.2%  1.20s  parse". */
void top_print_summary(const struct top *top, size_t max_rows, FILE *out);

int top_print_json(const struct top *top, const struct report *report, size_t max_rows, FILE *out,
                   struct wick_error *err);

#endif
