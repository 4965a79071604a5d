/* report.h: what a report covers, and the parts that all reports share: the heading, the values
 * and the notes. */
#ifndef WICK_REPORT_REPORT_H
#define WICK_REPORT_REPORT_H

#include "base/units.h"
#include "profile/sampling.h"
#include "profile/values.h"
#include "report/json.h"
#include "report/print/table.h"

#include <wick/profile.h>

struct report {
    /* Merged, named and filtered. With a base, its samples are in it too, negated and labelled
     * pprof::base, as `pprof -diff_base` has them. */
    struct wick_profile *profile;
    struct wick_value_type type;
    int64_t total;      /* What 100% is. Filters do not change it. */
    struct sums sums;   /* Of what the filters left. */
    struct noise noise; /* Likewise. */
    size_t n_profiles;  /* How many were added up, apart from the base's. */
    const char *format; /* That they were in. */
    bool is_comparison, is_filtered, skips_allocators, is_own;
    json_t *more_json; /* NULL, or keys for its JSON to have too. */
};

void report_free(struct report *report);

/* Whether a check has nothing to judge. A mistyped filter, or a run that recorded nothing, must not
 * pass for ever. A program may hold no memory and wait for no lock, but it cannot use no CPU. */
bool report_is_blank(const struct report *report);

/* Whether it is a change that sampling alone could well have made. */
bool report_is_noise(const struct report *report, int64_t change, struct variance variance);

/* Each adds a cell, if the profile is sampled: a value's error, and its column's title. In a
 * comparison, the first marks noise. */
void report_add_error(const struct report *report, struct table *table, int64_t value,
                      struct variance variance);
void report_add_error_title(const struct report *report, struct table *table);
/* Says what the mark means, and what would resolve such changes. */
void report_explain_noise(const struct report *report, struct table *table);

/* Adds "error" to a row, and in a comparison "significant", unless the sampling is unknown. Returns
 * the row, or NULL if memory ran out. */
json_t *report_json_error(const struct report *report, json_t *row, int64_t value,
                          struct variance variance);

/* A value, and its share of the total. In a comparison they have signs. */
struct quantity report_value(const struct report *report, int64_t value);
struct quantity report_share(const struct report *report, int64_t value);

/* "cpu: 2.00s over 4.00s (0.50 cores)", and a blank line. */
void report_add_heading(const struct report *report, struct table *table);

/* A sentence for a report that has no rows. */
const char *report_why_empty(const struct report *report);

/* The first few of the profile's comments, after a blank line. */
void report_add_notes(const struct report *report, struct table *table);

/* {"type", "unit", "total", "rows"}, with "matched" after a filter and "change" in a comparison.
 * Takes over `rows`. NULL if memory ran out. */
json_t *report_as_json(const struct report *report, json_t *rows);

#endif
