/* grow.c: adds stacks to a tree.
 *
 * Most nodes have one site. So a node keeps its first at hand, and only the others cost a look in a
 * hash table. */
#include "base/error.h"
#include "profile/string_set.h"
#include "profile/tree/prefix_tree.h"
#include "profile/tree/tree.h"
#include "profile/validate.h"

#define NO_NODE PREFIX_TREE_NONE

/* A frame, in the tree's numbers. */
struct step {
    uint32_t key; /* What tells siblings apart: the site, or only its name. */
    uint32_t site;
    bool is_inlined;
};

struct other_site {
    uint32_t node;
    uint32_t site;
    int64_t weight;
};

struct grower {
    struct wick_tree *tree;
    const struct stacks *stacks;
    const struct tree_options *options;
    struct step *steps; /* Beside the stacks' frames. */
    struct step omitted, no_stack;
    struct prefix_tree prefixes; /* Numbered as the tree's nodes are. */
    VEC(int64_t)
    site_weights; /* By node: the size of the values that passed through its own site. */
    VEC(struct other_site) other_sites;
    struct hash_index other_site_index;
    VEC(struct step) path; /* For `folds_rounds`. */
};

/* Its key is the site. Returns false if memory ran out. */
static bool make_step(struct wick_tree *tree, struct call_site site, wick_id location,
                      struct step *step)
{
    step->key = step->site = interner_add(&tree->sites, &site, sizeof site);
    return site.filename && step->site != INTERNER_NONE &&
           (step->site < tree->site_locations.count || vec_push(&tree->site_locations, location));
}

static bool make_steps(struct grower *grower)
{
    const struct stacks *const stacks = grower->stacks;
    struct wick_tree *const tree = grower->tree;
    const size_t count = stacks->names.numbers.count;
    grower->steps = calloc(count + 1, sizeof *grower->steps);
    struct string_map filenames = {0};
    bool made =
        grower->steps &&
        make_step(tree, (struct call_site){"root", "", 0}, 0, &grower->steps[count]) &&
        make_step(tree, (struct call_site){"[omitted frames]", "", 0}, 0, &grower->omitted) &&
        make_step(tree, (struct call_site){"[no stack]", "", 0}, 0, &grower->no_stack);
    for (size_t i = 0; made && i < count; i++) {
        const struct wick_frame *const frame = &stacks->frames[i];
        const char *const filename = string_map_intern(&filenames, &tree->strings, frame->filename);
        made = make_step(tree, (struct call_site){frame->name, filename, frame->line},
                         frame->location, &grower->steps[i]);
        grower->steps[i].is_inlined = frame->is_inlined;
        if (!(grower->options->flags & WICK_TREE_BY_LINE))
            grower->steps[i].key = grower->no_stack.key + 1 + stacks->names.numbers.items[i];
    }
    string_map_free(&filenames);
    return made;
}

static bool add_node(struct grower *grower, uint32_t parent, struct step step)
{
    const struct tree_node node = {
        .site = step.site, .parent = parent, .is_inlined = step.is_inlined};
    return grower->tree->nodes.count < WICK_TREE_MAX_NODES &&
           vec_push(&grower->tree->nodes, node) && vec_push(&grower->site_weights, 0);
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
    const uint32_t child = prefix_tree_child(&grower->prefixes, parent, step.key);
    if (child == NO_NODE || (child == grower->tree->nodes.count && !add_node(grower, parent, step)))
        return NO_NODE;
    struct tree_node *const node = &grower->tree->nodes.items[child];
    node->is_inlined &= step.is_inlined;
    if (node->site == step.site)
        grower->site_weights.items[child] += weight;
    else if (!weigh_other_site(grower, (struct other_site){child, step.site, weight}))
        return NO_NODE;
    return child;
}

/* The levels to leave out of a stack. */
static struct index_range levels_to_cut(const struct grower *grower,
                                        const struct wick_sample *sample)
{
    const uint32_t most = (uint32_t)grower->options->max_depth;
    uint32_t depth = 0;
    for (size_t i = 0; most > 0 && i < sample->n_locations; i++)
        depth += stacks_location(grower->stacks, sample->locations[i]).count;
    if (depth <= most)
        return (struct index_range){0};
    grower->tree->is_cut = true;
    return grower->options->omits_middle ? (struct index_range){most / 2, depth - most + 1}
                                         : (struct index_range){most, depth - most};
}

/* How many steps at the end of the path only repeat those before them. A function that calls just
 * itself is no round. */
static size_t count_repeated(const struct step *path, size_t count)
{
    enum { LONGEST_ROUND = 64 };
    const struct step *const last = path + count - 1;
    bool is_varied = false;
    for (ptrdiff_t length = 2; length <= LONGEST_ROUND && 2 * (size_t)length <= count; length++) {
        ptrdiff_t same = 0;
        is_varied |= last[1 - length].key != last->key;
        while (is_varied && same < length && last[-same].key == last[-same - length].key)
            same++;
        if (same == length)
            return (size_t)length;
    }
    return 0;
}

static uint32_t add_folded_stack(struct grower *grower, const struct wick_sample *sample)
{
    const bool inverted = grower->options->flags & WICK_TREE_INVERTED;
    grower->path.count = 0;
    for (size_t i = 0; i < sample->n_locations; i++) {
        const wick_id id = sample->locations[inverted ? i : sample->n_locations - 1 - i];
        const struct index_range range = stacks_location(grower->stacks, id);
        for (uint32_t k = 0; k < range.count; k++) {
            if (!vec_push(&grower->path,
                          grower->steps[range.first + (inverted ? k : range.count - 1 - k)]))
                return NO_NODE;
            const size_t repeated = count_repeated(grower->path.items, grower->path.count);
            grower->path.count -= repeated;
            grower->tree->is_folded |= repeated > 0;
        }
    }
    uint32_t node = 0;
    for (size_t i = 0; i < grower->path.count && node != NO_NODE; i++)
        node = descend(grower, node, grower->path.items[i], llabs(*sample->values));
    return node;
}

/* Returns the node where it ends. */
static uint32_t add_stack(struct grower *grower, const struct wick_sample *sample)
{
    const bool inverted = grower->options->flags & WICK_TREE_INVERTED;
    const struct index_range cut = levels_to_cut(grower, sample);
    const int64_t weight = llabs(*sample->values);
    uint32_t node = 0, level = 0;
    for (size_t i = 0; i < sample->n_locations; i++) {
        const wick_id id = sample->locations[inverted ? i : sample->n_locations - 1 - i];
        const struct index_range range = stacks_location(grower->stacks, id);
        for (uint32_t k = 0; k < range.count && node != NO_NODE; k++, level++) {
            const bool is_cut = level - cut.first < cut.count;
            if (is_cut && (level > cut.first || !grower->options->omits_middle))
                continue;
            const uint32_t at = range.first + (inverted ? k : range.count - 1 - k);
            node = descend(grower, node, is_cut ? grower->omitted : grower->steps[at], weight);
        }
    }
    return node == 0 && grower->options->shows_every_sample
               ? descend(grower, 0, grower->no_stack, weight)
               : node;
}

static void choose_heaviest_sites(struct grower *grower)
{
    const struct wick_tree *const tree = grower->tree;
    vec_for_each (other, &grower->other_sites) {
        uint32_t *const site = &tree->nodes.items[other->node].site;
        int64_t *const weight = &grower->site_weights.items[other->node];
        if (other->weight > *weight ||
            (other->weight == *weight &&
             call_site_compare(tree_site(tree, other->site), tree_site(tree, *site)) < 0)) {
            *site = other->site;
            *weight = other->weight;
        }
    }
}

int tree_grow(struct wick_tree *tree, const struct stacks *stacks,
              const struct tree_options *options, struct wick_error *err)
{
    const size_t count = stacks->profile->samples.count;
    struct grower grower = {.tree = tree, .stacks = stacks, .options = options};
    if (options->wants_sample_nodes)
        tree->sample_nodes = calloc(count + 1, sizeof *tree->sample_nodes);
    bool grown = (tree->sample_nodes || !options->wants_sample_nodes) && make_steps(&grower) &&
                 vec_push(&grower.prefixes.nodes, (struct prefix_node){0}) &&
                 add_node(&grower, 0, (struct step){0});
    for (size_t i = 0; grown && i < count; i++) {
        const struct wick_sample sample = stacks_sample(stacks, i);
        const uint32_t node =
            *sample.values != 0 || options->shows_every_sample
                ? (options->folds_rounds ? add_folded_stack : add_stack)(&grower, &sample)
                : 0;
        grown = node != NO_NODE;
        if (grown)
            tree->nodes.items[node].self += *sample.values;
        if (tree->sample_nodes)
            tree->sample_nodes[i] = node;
    }
    if (grown)
        choose_heaviest_sites(&grower);

    free(grower.steps);
    vec_free(&grower.path);
    vec_free(&grower.site_weights);
    vec_free(&grower.other_sites);
    prefix_tree_free(&grower.prefixes);
    hash_index_free(&grower.other_site_index);
    if (grown)
        return WICK_OK;
    if (validate_limit(tree->nodes.count + 1, WICK_TREE_MAX_NODES, "nodes in a tree", err))
        return WICK_ERR_LIMIT;
    return wick_fail_memory(err);
}
