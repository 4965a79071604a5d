/* prefix_tree.h: merges sequences of numbers that start alike. Every call tree grows on it.
 *
 * Most nodes have one child. So a node keeps its first at hand, and only the others cost a look in
 * a hash table. */
#ifndef WICK_PROFILE_TREE_PREFIX_TREE_H
#define WICK_PROFILE_TREE_PREFIX_TREE_H

#include "base/hash_index.h"
#include "base/vec.h"

#define PREFIX_TREE_NONE UINT32_MAX

struct prefix_node {
    uint32_t parent, key;
    uint32_t first_child, first_child_key;
};

/* Nodes are numbered as they are made, after the root, 0. The caller pushes that one. */
struct prefix_tree {
    VEC(struct prefix_node) nodes;
    struct hash_index later_children;
};

uint32_t prefix_tree_find_or_add(struct prefix_tree *tree, uint32_t parent, uint32_t key);

/* The child that has this key, made if need be; PREFIX_TREE_NONE if memory ran out. */
static inline uint32_t prefix_tree_child(struct prefix_tree *tree, uint32_t parent, uint32_t key)
{
    const struct prefix_node *const node = &tree->nodes.items[parent];
    return node->first_child && node->first_child_key == key
               ? node->first_child
               : prefix_tree_find_or_add(tree, parent, key);
}

void prefix_tree_free(struct prefix_tree *tree);

#endif
