/* paths.h: numbers the stacks of one window after another, by the names of their functions. */
#ifndef WICK_REPORT_TIME_PATHS_H
#define WICK_REPORT_TIME_PATHS_H

#include "profile/tree/prefix_tree.h"
#include "profile/tree/stacks.h"

/* Keys from this up are the caller's, for roots and marks. Those below are numbers in `names`. */
#define PATH_OWN_KEY (UINT32_C(1) << 31)

/* A zeroed one is empty. */
struct paths {
    struct interner names;
    struct prefix_tree tree;
    struct stacks window;
    struct known_path *known; /* By the window's sample. */
};

/* Goes on to this profile, which must last until the next. */
int paths_enter(struct paths *paths, const struct wick_profile *profile, struct wick_error *err);

/* Each gives a node, or PREFIX_TREE_NONE if memory ran out. Node 0 is above all. */
uint32_t paths_child(struct paths *paths, uint32_t parent, uint32_t key);
uint32_t paths_of_sample(struct paths *paths, uint32_t root, uint32_t sample);

static inline uint32_t paths_parent(const struct paths *paths, uint32_t node)
{
    return paths->tree.nodes.items[node].parent;
}

/* NULL for a node with a key of the caller's. */
static inline const char *paths_name(const struct paths *paths, uint32_t node)
{
    const uint32_t key = paths->tree.nodes.items[node].key;
    return node != 0 && key < PATH_OWN_KEY ? interner_text(&paths->names, key) : NULL;
}

void paths_free(struct paths *paths);

/* The text of a sample's label, or NULL. */
const char *sample_label_text(const struct wick_sample *sample, const char *key);

/* Its thread's name, whichever tool gave it; or "". */
const char *sample_thread_name(const struct wick_sample *sample);

/* Whether its label `state` is one in which a thread does not want a CPU. */
bool sample_is_asleep(const struct wick_sample *sample);

#endif
