/* page_stacks.h: the stacks of any number of profiles, as one prefix tree.
 *
 * A node is a run: a location's function and those inlined into it, with their lines. Functions
 * with the same name are one. */
#ifndef WICK_VIEWER_PAGE_STACKS_H
#define WICK_VIEWER_PAGE_STACKS_H

#include "profile/tree/prefix_tree.h"
#include "profile/tree/stacks.h"

struct page_function {
    uint32_t name, label, file, module, lasting_name; /* In `texts`. */
    bool is_system;                                   /* By its name and that file. */
};

struct page_frame {
    uint32_t function;
    uint32_t place; /* Twice the line, and 1 more in system code: one name may be of both kinds. */
};

/* A zeroed one is empty. */
struct page_stacks {
    struct interner texts; /* Number 0 is "". */
    struct interner names; /* Numbered as `functions` are. */
    VEC(struct page_function) functions;
    struct interner runs;    /* Of `struct page_frame`, the outermost first. */
    struct prefix_tree tree; /* Its keys are runs. */
    bool is_out_of_memory;   /* Sticky. */
};

/* The text's number, or 0 if memory ran out. */
uint32_t page_stacks_text(struct page_stacks *stacks, const char *text);

/* Adds the profile's stacks, and gives the node of each sample. */
int page_stacks_add(struct page_stacks *stacks, const struct wick_profile *profile,
                    uint32_t *sample_nodes, struct wick_error *err);

void page_stacks_free(struct page_stacks *stacks);

#endif
