/* layout.h: a profile's frames and where they lie. Positions are in the profile's unit.
 */
#ifndef WICK_REPORT_SVG_LAYOUT_H
#define WICK_REPORT_SVG_LAYOUT_H

#include "profile/tree/tree.h"
#include "report/report.h"

#include <wick/profile.h>

enum { FLAME_MAX_BOXES = 10000, FLAME_MAX_DEPTH = 1024 };

struct flame_node {
    const char *name;
    uint32_t parent, depth;
    uint32_t height; /* Rows from its own to its deepest descendant's. */
    uint32_t module;
    uint32_t mass; /* Its index plus 1, or 0 for a node that has a box. */
    int64_t before, after;
    int64_t left, width; /* The width is before plus after, without signs. */
};

/* Neighbours that are too narrow for boxes, with all that they call. */
struct flame_mass {
    int64_t left, before, after;
    uint32_t depth, height;
    size_t n_frames; /* In its first row. */
    size_t widths;   /* Where its rows start in `mass_widths`. */
};

struct flame_module {
    const char *name;
    double area;
    size_t rank; /* By area, the largest first. */
};

/* A zeroed one is empty. */
struct flame_layout {
    struct wick_tree *tree;
    VEC(struct flame_node) nodes; /* Numbered as the tree's are. */
    struct variance *variances;   /* Likewise. */
    VEC(struct flame_mass) masses;
    VEC(int64_t) mass_widths;
    VEC(struct flame_module) modules;
    bool is_comparison;
    struct interner module_names;
};

/* A box is at least 1/`resolution` of the whole. The caller frees the layout either way. */
int flame_layout_make(struct flame_layout *layout, const struct report *report, int64_t resolution,
                      struct wick_error *err);

void flame_layout_free(struct flame_layout *layout);

#endif
