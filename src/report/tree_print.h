/* tree_print.h: the part of a call tree that matters, as text or JSON. */
#ifndef WICK_REPORT_TREE_PRINT_H
#define WICK_REPORT_TREE_PRINT_H

#include "report/report.h"

struct tree_view {
    const struct wick_tree *tree;
    uint64_t flags;   /* That the tree was made with. */
    size_t max_depth; /* 0 has no limit. */
    /* Of what the filters left. A smaller node is shown only on the way to a larger one, as happens
     * where changes cancel. */
    double min_percent;
};

/* A call that is the only one shown under its caller is not indented, so deep stacks fit. */
int tree_print(const struct tree_view *view, const struct report *report, FILE *out,
               struct wick_error *err);

/* The rows are the nodes in pre-order, each with its depth from 1. */
int tree_print_json(const struct tree_view *view, const struct report *report, FILE *out,
                    struct wick_error *err);

#endif
