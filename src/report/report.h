/* report.h: what a report covers, and the parts that all reports share: the heading, the values
 * and the notes. */
#ifndef WICK_REPORT_REPORT_H
#define WICK_REPORT_REPORT_H

#include "base/units.h"
#include "profile/values.h"
#include "report/json.h"
#include "report/print/table.h"

#include <wick/profile.h>

struct report {
    const struct wick_profile *profile;
    struct wick_value_type type;
    int64_t total;    /* What 100% is. Filters do not change it. */
    struct sums sums; /* Of what the filters left. */
    size_t n_profiles;
    bool is_comparison, is_filtered, skips_allocators;
};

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
