/* grow.c: adds stacks to a tree.
 *
 * Most nodes have one child and one site. So a node keeps its first of each at hand, and only the
 * others cost a look in a hash table. */
#include "base/error.h"
#include "profile/string_map.h"
#include "profile/tree/tree.h"
#include "profile/validate.h"

#define NO_NODE UINT32_MAX

/* A frame, in the tree's numbers. */
struct step {
    uint32_t key; /* What tells siblings apart: the site, or only its name. */
    uint32_t site;
    bool is_inlined;
};

/* Beside each node while the tree grows. */
struct growing_node {
    uint32_t key;
    uint32_t first_child;
    int64_t site_weight; /* The size of the values that passed through the node's own site. */
};

struct other_site {
    uint32_t node;
    uint32_t site;
    int64_t weight;
};

struct grower {
    struct wick_tree *tree;
    const struct stacks *stacks;
    struct step *steps; /* Beside the stacks' frames. */
    VEC(struct growing_node) growing;
    struct hash_index later_children;
    VEC(struct other_site) other_sites;
    struct hash_index other_site_index;
};

static bool make_steps(struct grower *grower, bool by_line)
{
    const struct stacks *const stacks = grower->stacks;
    struct wick_tree *const tree = grower->tree;
    const size_t count = stacks->names.numbers.count;
    grower->steps = calloc(count + 1, sizeof *grower->steps);
    struct string_map filenames = {0};
    bool made = grower->steps != NULL;
    for (size_t i = 0; made && i < count; i++) {
        const struct wick_frame *const frame = &stacks->frames[i];
        const struct call_site site = {
            frame->name, string_map_intern(&filenames, &tree->strings, frame->filename),
            frame->line};
        const uint32_t number = interner_add(&tree->sites, &site, sizeof site);
        grower->steps[i] = (struct step){by_line ? number : stacks->names.numbers.items[i], number,
                                         frame->is_inlined};
        made = site.filename && number != INTERNER_NONE;
    }
    string_map_free(&filenames);
    return made;
}

static uint32_t add_node(struct grower *grower, uint32_t parent, struct step step)
{
    const struct tree_node node = {
        .site = step.site, .parent = parent, .is_inlined = step.is_inlined};
    const size_t number = grower->tree->nodes.count;
    if (number == WICK_TREE_MAX_NODES || !vec_push(&grower->tree->nodes, node) ||
        !vec_push(&grower->growing, (struct growing_node){.key = step.key}))
        return NO_NODE;
    return (uint32_t)number;
}

static uint32_t find_child(struct grower *grower, uint32_t parent, struct step step)
{
    uint32_t child = grower->growing.items[parent].first_child;
    if (child == 0) {
        child = add_node(grower, parent, step);
        grower->growing.items[parent].first_child = child;
        return child;
    }
    if (grower->growing.items[child].key == step.key)
        return child;

    const uint64_t hash = hash_pair(parent, step.key);
    struct hash_search search = hash_index_search(&grower->later_children, hash);
    while (hash_index_next(&grower->later_children, &search, &child))
        if (grower->growing.items[child].key == step.key &&
            grower->tree->nodes.items[child].parent == parent)
            return child;
    child = add_node(grower, parent, step);
    return child != NO_NODE && hash_index_add(&grower->later_children, hash, child) ? child
                                                                                    : NO_NODE;
}

static bool weigh_other_site(struct grower *grower, struct other_site other)
{
    const uint64_t hash = hash_pair(other.node, other.site);
    struct hash_search search = hash_index_search(&grower->other_site_index, hash);
    for (uint32_t at; hash_index_next(&grower->other_site_index, &search, &at);) {
        struct other_site *const known = &grower->other_sites.items[at];
        if (known->node == other.node && known->site == other.site) {
            known->weight += other.weight;
            return true;
        }
    }
    return vec_push(&grower->other_sites, other) &&
           hash_index_add(&grower->other_site_index, hash, (uint32_t)grower->other_sites.count - 1);
}

static uint32_t descend(struct grower *grower, uint32_t parent, struct step step, int64_t weight)
{
    const uint32_t child = find_child(grower, parent, step);
    if (child == NO_NODE)
        return NO_NODE;
    struct tree_node *const node = &grower->tree->nodes.items[child];
    node->is_inlined &= step.is_inlined;
    if (node->site == step.site)
        grower->growing.items[child].site_weight += weight;
    else if (!weigh_other_site(grower, (struct other_site){child, step.site, weight}))
        return NO_NODE;
    return child;
}

static bool add_stack(struct grower *grower, const struct wick_sample *sample, bool inverted)
{
    const int64_t weight = llabs(*sample->values);
    uint32_t node = 0;
    for (size_t i = 0; i < sample->n_locations; i++) {
        const wick_id id = sample->locations[inverted ? i : sample->n_locations - 1 - i];
        const struct index_range range = stacks_location(grower->stacks, id);
        for (uint32_t k = 0; k < range.count; k++) {
            const struct step step =
                grower->steps[range.first + (inverted ? k : range.count - 1 - k)];
            node = descend(grower, node, step, weight);
            if (node == NO_NODE)
                return false;
        }
    }
    grower->tree->nodes.items[node].self += *sample->values;
    return true;
}

static void choose_heaviest_sites(struct grower *grower)
{
    const struct wick_tree *const tree = grower->tree;
    vec_for_each (other, &grower->other_sites) {
        uint32_t *const site = &tree->nodes.items[other->node].site;
        int64_t *const weight = &grower->growing.items[other->node].site_weight;
        if (other->weight > *weight ||
            (other->weight == *weight &&
             call_site_compare(tree_site(tree, other->site), tree_site(tree, *site)) < 0)) {
            *site = other->site;
            *weight = other->weight;
        }
    }
}

int tree_grow(struct wick_tree *tree, const struct stacks *stacks, uint64_t flags,
              struct wick_error *err)
{
    static const struct call_site root = {"root", "", 0};
    struct grower grower = {.tree = tree, .stacks = stacks};
    bool grown = interner_add(&tree->sites, &root, sizeof root) == 0 &&
                 add_node(&grower, 0, (struct step){0}) == 0 &&
                 make_steps(&grower, flags & WICK_TREE_BY_LINE);
    for (size_t i = 0; grown && i < stacks->profile->samples.count; i++) {
        const struct wick_sample sample = stacks_sample(stacks, i);
        grown = *sample.values == 0 || add_stack(&grower, &sample, flags & WICK_TREE_INVERTED);
    }
    if (grown)
        choose_heaviest_sites(&grower);

    free(grower.steps);
    vec_free(&grower.growing);
    vec_free(&grower.other_sites);
    hash_index_free(&grower.later_children);
    hash_index_free(&grower.other_site_index);
    if (grown)
        return WICK_OK;
    if (validate_limit(tree->nodes.count + 1, WICK_TREE_MAX_NODES, "nodes in a tree", err))
        return WICK_ERR_LIMIT;
    return wick_fail_memory(err);
}
