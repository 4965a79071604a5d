/* hints.h: says why a table is hard to read, and what to type next. */
#ifndef WICK_REPORT_HINTS_H
#define WICK_REPORT_HINTS_H

#include "report/top.h"

enum { MAX_HINTS = 4, HINT_BYTES = 512 };

struct hints {
    char texts[MAX_HINTS][HINT_BYTES];
    size_t count;
};

/* For the first `n_rows` rows of a top of the report's profile. */
void hints_find(struct hints *hints, const struct top *top, const struct report *report,
                size_t n_rows);

#endif
