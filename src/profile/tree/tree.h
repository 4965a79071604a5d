/* tree.h: a call tree in memory. It is grown in the order of the samples, then put in pre-order. */
#ifndef WICK_PROFILE_TREE_TREE_H
#define WICK_PROFILE_TREE_TREE_H

#include "profile/sampling.h"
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
    VEC(wick_id) site_locations; /* By site: the first location that has it. */
    /* By sample, if asked for: the node where it ends. With it, other values can be summed. */
    uint32_t *sample_nodes;
    bool is_folded; /* Some stack lost a round of recursion. */
    bool is_cut;    /* Some stack was deeper than `max_depth`. */
};

/* What `wick_tree_options` offers, and more. Zero means the default. */
struct tree_options {
    const char *sample_type;
    uint64_t flags;
    size_t max_depth;  /* A deeper stack loses its end, */
    bool omits_middle; /* or its middle becomes the one frame "[omitted frames]". */
    /* Samples whose value is zero get nodes too, and those with no stack the node "[no stack]". */
    bool shows_every_sample;
    bool wants_sample_nodes;
    /* Of a round of calls that repeats, such as a, b, a, b, one is kept. So every function stays,
     * and every call that is shown is real. */
    bool folds_rounds;
};

int tree_new(const struct wick_profile *profile, const struct tree_options *options,
             struct wick_tree **tree, struct wick_error *err);

/* By node, of its cumulative value, to free; NULL if memory ran out. Needs `sample_nodes`. */
struct variance *tree_variances(const struct wick_tree *tree, const struct noise *noise,
                                size_t n_samples);

static inline const struct call_site *tree_site(const struct wick_tree *tree, uint32_t number)
{
    return (const void *)interner_text(&tree->sites, number);
}

/* By name, then file, then line. */
int call_site_compare(const struct call_site *a, const struct call_site *b);

/* Makes the nodes, with their self values. The sizes of the samples must sum within 64 bits. */
int tree_grow(struct wick_tree *tree, const struct stacks *stacks,
              const struct tree_options *options, struct wick_error *err);

/* Sums the values upwards and puts the nodes in pre-order. Returns false if memory ran out. */
bool tree_order(struct wick_tree *tree, size_t n_samples);

#endif
