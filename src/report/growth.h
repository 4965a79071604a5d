/* growth.h: judges each row of a comparison against its own base, for a check in CI.
 *
 * A row has regressed if it grew by more than the limit, and by more than chance would make any of
 * so many rows grow. It has passed if such a growth would have shown. Otherwise it is undecided. */
#ifndef WICK_REPORT_GROWTH_H
#define WICK_REPORT_GROWTH_H

#include "report/top.h"

enum growth_verdict { GROWTH_PASSED, GROWTH_REGRESSED, GROWTH_UNDECIDED };

struct growth_row {
    const char *name; /* The top's. NULL for the total. */
    int64_t before, after;
    double error;
    enum growth_verdict verdict;
};

/* A zeroed one, but for the limit, is ready. */
struct growth {
    double limit_percent;
    enum growth_verdict verdict;
    struct wick_error reason;    /* Its message is a sentence on the verdict. */
    VEC(struct growth_row) rows; /* Those that decided it, or the one that was named. */
};

/* Judges the top's only row if `is_named`, and else the total and every name. Returns false if
 * memory ran out. */
bool growth_judge(struct growth *growth, const struct top *top, const struct report *report,
                  bool is_named);

/* {"verdict", "reason", "limit_percent", "judged": [{"name", "before", "after", "error",
 * "verdict"}]}, or NULL if memory ran out. */
json_t *growth_as_json(const struct growth *growth);

#endif
