/* tree.h: a call tree in memory. It is grown in the order of the samples, then put in pre-order. */
#ifndef WICK_PROFILE_TREE_INTERNAL_H
#define WICK_PROFILE_TREE_INTERNAL_H

#include "profile/tree/stacks.h"

/* Its strings are the tree's own. */
struct call_site {
    const char *name;
    const char *filename;
    int64_t line;
};

struct tree_node {
    int64_t self;
    int64_t cumulative;
    uint32_t site;
    uint32_t parent; /* Always a lower number, but for the root. */
    uint32_t end;    /* Set by `tree_order`, like `depth`. */
    uint32_t depth : 31;
    uint32_t is_inlined : 1;
};

struct wick_tree {
    struct interner strings;
    struct interner sites; /* Of `struct call_site`. Number 0 is the root's. */
    VEC(struct tree_node) nodes;
    struct wick_value_type type;
    int64_t total;
};

static inline const struct call_site *tree_site(const struct wick_tree *tree, uint32_t number)
{
    return (const void *)interner_text(&tree->sites, number);
}

/* By name, then file, then line. */
int call_site_compare(const struct call_site *a, const struct call_site *b);

/* Makes the nodes, with their self values. The sizes of the samples must sum within 64 bits. */
int tree_grow(struct wick_tree *tree, const struct stacks *stacks, uint64_t flags,
              struct wick_error *err);

/* Sums the values upwards and puts the nodes in pre-order. Returns false if memory ran out. */
bool tree_order(struct wick_tree *tree);

#endif
