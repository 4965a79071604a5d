#include "profile/tree/prefix_tree.h"

uint32_t prefix_tree_find_or_add(struct prefix_tree *tree, uint32_t parent, uint32_t key)
{
    if (!vec_reserve(&tree->nodes, 1))
        return PREFIX_TREE_NONE;
    struct prefix_node *const nodes = tree->nodes.items;
    const uint32_t next = (uint32_t)tree->nodes.count;
    if (nodes[parent].first_child == 0) {
        nodes[parent].first_child = next;
        nodes[parent].first_child_key = key;
    } else {
        const uint64_t hash = hash_pair(parent, key);
        struct hash_search search = hash_index_search(&tree->later_children, hash);
        for (uint32_t child; hash_index_next(&tree->later_children, &search, &child);)
            if (nodes[child].key == key && nodes[child].parent == parent)
                return child;
        if (!hash_index_add(&tree->later_children, hash, next))
            return PREFIX_TREE_NONE;
    }
    nodes[tree->nodes.count++] = (struct prefix_node){.parent = parent, .key = key};
    return next;
}

void prefix_tree_free(struct prefix_tree *tree)
{
    vec_free(&tree->nodes);
    hash_index_free(&tree->later_children);
}
