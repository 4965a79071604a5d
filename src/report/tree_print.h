/* tree_print.h: the part of a report's call tree that matters, as text or JSON. */
#ifndef WICK_REPORT_TREE_PRINT_H
#define WICK_REPORT_TREE_PRINT_H

#include "report/report.h"

struct tree_request {
    uint64_t flags;   /* Of `wick_tree_options`. */
    size_t max_depth; /* 0 has no limit. */
    /* Of what the filters left. A smaller node is shown only on the way to a larger one, as happens
     * where changes cancel. */
    double min_percent;
    /* The rows are then the nodes in pre-order, each with its depth from 1. */
    bool as_json;
};

/* A call that is the only one shown under its caller is not indented, so deep stacks fit. */
int tree_print(const struct tree_request *request, const struct report *report, FILE *out,
               struct wick_error *err);

#endif
