/* breakdown.h: splits the cost of chosen functions by caller, by callee and by source line.
 * A sample counts once for each, however it recurses. */
#ifndef WICK_REPORT_FUNCTION_BREAKDOWN_H
#define WICK_REPORT_FUNCTION_BREAKDOWN_H

#include "base/interner.h"
#include "report/report.h"

#include <wick/profile.h>

enum part_kind { PART_WHOLE, PART_CALLER, PART_CALLEE, PART_LINE };

struct part {
    enum part_kind kind;
    const char *name; /* The function itself, the other function, or the line's file. */
    int64_t line;
    int64_t flat, cum;
    struct variance variance; /* Of `cum`. */
    bool is_inlined;          /* Of a call: every time. */

    uint32_t function; /* Its number among those chosen. */
    int64_t function_cum;
    size_t last_sample;
};

/* A zeroed one is empty. It owns its strings. */
struct breakdown {
    /* For each function, the costliest first: its PART_WHOLE, its callers and its callees by cost,
     * and its lines by file and number. */
    VEC(struct part) parts;
    struct interner chosen;
    struct interner texts;
    struct interner keys; /* Numbered as `parts` were before sorting. */
};

int breakdown_make(struct breakdown *breakdown, const struct report *report, const char *typed,
                   struct wick_error *err);

/* The parts of one kind that follow a PART_WHOLE. */
const struct part *breakdown_parts(const struct breakdown *breakdown, const struct part *whole,
                                   enum part_kind kind, size_t *count);

void breakdown_free(struct breakdown *breakdown);

#endif
