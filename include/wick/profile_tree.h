/* wick/profile_tree.h: one sample type of a profile as stacks, a call tree or flame-graph rows.
 * <wick/profile.h> includes it.
 *
 * Here a stack is what a report shows. An inlined call is a frame of its own, the profile's
 * drop_frames is applied, and a frame with no name is "[base name of its mapping]" or "<unknown>".
 * Samples whose value is zero are skipped.
 *
 * A `sample_type` of NULL means the default one. An unknown one fails with WICK_ERR_NOT_FOUND and
 * a message that lists those there are. */
#ifndef WICK_PROFILE_TREE_H
#define WICK_PROFILE_TREE_H

#include <wick/api.h>
#include <wick/profile.h>

WICK_API_BEGIN

/* Stacks */

struct wick_frame {
    const char *name;
    const char *filename; /* "" if unknown. */
    int64_t line;         /* 0 if unknown. */
    wick_id location;
    bool is_inlined; /* Into the next frame. */
};

/* Valid during the callback. May grow at its end. */
struct wick_stack {
    const struct wick_frame *frames; /* The leaf first. */
    size_t n_frames;
    const struct wick_label *labels;
    size_t n_labels;
    int64_t value;
};

/* Returns true to go on. Stopping is not an error. */
typedef bool wick_stack_visitor(const struct wick_stack *stack, void *context);

/* Calls `visit` for each sample, in the profile's order. */
int wick_profile_visit(const struct wick_profile *profile, const char *sample_type,
                       wick_stack_visitor *visit, void *context, struct wick_error *err);

/* Sums the samples whose stack has a function of exactly this name; each counts once, however it
 * recurses. On a heap profile, that is the memory held under the function. The name "" gives the
 * total. `found`, which may be NULL, tells a sum of zero from a name that is in no stack. */
int wick_profile_usage(const struct wick_profile *profile, const char *sample_type,
                       const char *function, int64_t *value, bool *found, struct wick_error *err);

/* Call trees */

/* Does not refer to its profile, and never changes, so any number of threads may read it. */
struct wick_tree;

enum wick_tree_flag {
    /* Tells nodes apart by function, file and line, rather than by function name alone. */
    WICK_TREE_BY_LINE = 1,
    /* Turns each stack over: the root's children are the leaves, and theirs are their callers. */
    WICK_TREE_INVERTED = 2
};

/* Zero means the default. */
struct wick_tree_options {
    size_t size; /* sizeof(struct wick_tree_options), as the caller compiled it. */
    const char *sample_type;
    uint64_t flags; /* A sum of `wick_tree_flag`. */
};

#define WICK_TREE_MAX_NODES (32 * 1024 * 1024)

/* Nodes are numbered in pre-order from the root, 0, so a loop over the numbers prints the tree.
 * Siblings go by the size of `cumulative`, largest first, then by name, file and line.
 * Strings live as long as the tree. */
struct wick_node {
    const char *name;     /* "root" for the root. */
    const char *filename; /* With `line`: unless keyed by line, where most of the value is. */
    int64_t line;
    int64_t self;        /* Of the stacks that end here. The root has the empty ones. */
    int64_t cumulative;  /* `self` and the children's `cumulative`. */
    size_t depth;        /* 0 for the root. */
    size_t parent;       /* 0 for the root too. */
    size_t first_child;  /* 0 if none. */
    size_t next_sibling; /* 0 if none. */
    size_t end;          /* The first number past this node's descendants. */
    bool is_inlined;     /* In every stack that passes here. */
};

/* `options` may be NULL. On failure `*tree` is NULL. */
int wick_tree_new(const struct wick_profile *profile, const struct wick_tree_options *options,
                  struct wick_tree **tree, struct wick_error *err);
void wick_tree_free(struct wick_tree *tree);

/* At least 1. */
size_t wick_tree_count(const struct wick_tree *tree);
bool wick_tree_get_node(const struct wick_tree *tree, size_t number, struct wick_node *node);
struct wick_value_type wick_tree_sample_type(const struct wick_tree *tree);

/* What shares are taken of. It is the root's value, unless the profile is a difference: then it is
 * the size of the base's samples if they are labelled, or else the sum of all samples' sizes. */
int64_t wick_tree_total(const struct wick_tree *tree);

/* Flame-graph rows: a node as TiDB's profile tables give it. */

struct wick_row {
    const char *function;    /* The tree's lines, then the name. */
    const char *percent_abs; /* Of `wick_tree_total`: "62.50%", "100%", "0.012%", "-3.10%". */
    const char *percent_rel; /* Of the size of the parent's value; of the total, at depth 1. */
    size_t root_child;       /* The rank, from 1, of the depth-1 node that it is under. */
    size_t depth;
    const char *file; /* "filename:line", "<unknown>", or "root". */
    const char *name;
    int64_t self;
    int64_t cumulative;
};

/* A cursor over a tree, which must outlive it. */
struct wick_rows;

/* Returns NULL if memory ran out. No later call needs more. */
struct wick_rows *wick_rows_new(const struct wick_tree *tree);
void wick_rows_free(struct wick_rows *rows);

/* The row of the next node, from the root on, or NULL after the last. It is valid until the next
 * call, and may grow at its end. */
const struct wick_row *wick_rows_next(struct wick_rows *rows);

WICK_API_END

#endif
