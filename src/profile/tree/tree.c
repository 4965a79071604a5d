/* tree.c: a call tree's life, and reading it through the public interface. */
#include "profile/tree/tree.h"

#include "base/error.h"
#include "profile/options.h"
#include "profile/values.h"

static bool is_base(const struct wick_sample *sample)
{
    for (size_t i = 0; i < sample->n_labels; i++)
        if (strcmp(sample->labels[i].key, WICK_BASE_LABEL_KEY) == 0 &&
            strcmp(sample->labels[i].text, WICK_BASE_LABEL_TEXT) == 0)
            return true;
    return false;
}

/* No sum in the tree is larger than the sum of all sizes, so this is its one check for overflow. */
static int find_total(struct wick_tree *tree, const struct stacks *stacks, struct wick_error *err)
{
    __int128 all = 0, base = 0;
    for (size_t i = 0; i < stacks->profile->samples.count; i++) {
        const struct wick_sample sample = profile_sample(stacks->profile, i);
        const __int128 value = sample.values[stacks->type];
        const __int128 size = value < 0 ? -value : value;
        all += size;
        base += is_base(&sample) ? size : 0;
    }
    if (all > INT64_MAX)
        return values_overflow(tree->type.type, err);
    tree->total = (int64_t)(base > 0 ? base : all);
    return WICK_OK;
}

static int copy_type(struct wick_tree *tree, struct wick_value_type type, struct wick_error *err)
{
    const uint32_t name = interner_add_text(&tree->strings, type.type);
    const uint32_t unit = interner_add_text(&tree->strings, type.unit);
    if (name == INTERNER_NONE || unit == INTERNER_NONE)
        return wick_fail_memory(err);
    tree->type = (struct wick_value_type){interner_text(&tree->strings, name),
                                          interner_text(&tree->strings, unit)};
    return WICK_OK;
}

static int build(struct wick_tree *tree, const struct wick_profile *profile,
                 const struct wick_tree_options *options, struct wick_error *err)
{
    if (options->flags & ~(uint64_t)(WICK_TREE_BY_LINE | WICK_TREE_INVERTED))
        return wick_fail(err, WICK_ERR_ARGUMENT, "unknown flags %#llx for a tree",
                         (unsigned long long)options->flags);
    struct stacks stacks;
    int status = stacks_init(&stacks, profile, options->sample_type, &tree->strings, err);
    if (status == WICK_OK)
        status = copy_type(tree, profile->types.items[stacks.type], err);
    if (status == WICK_OK)
        status = find_total(tree, &stacks, err);
    if (status == WICK_OK)
        status = tree_grow(tree, &stacks, options->flags, err);
    stacks_free(&stacks);
    if (status == WICK_OK && !tree_order(tree))
        return wick_fail_memory(err);
    return status;
}

int wick_tree_new(const struct wick_profile *profile, const struct wick_tree_options *options,
                  struct wick_tree **tree, struct wick_error *err)
{
    struct wick_tree_options own;
    *tree = calloc(1, sizeof **tree);
    int status = *tree ? options_read(&own, sizeof own, options, err) : wick_fail_memory(err);
    if (status == WICK_OK)
        status = build(*tree, profile, &own, err);
    if (status != WICK_OK) {
        wick_tree_free(*tree);
        *tree = NULL;
    }
    return status;
}

void wick_tree_free(struct wick_tree *tree)
{
    if (!tree)
        return;
    interner_free(&tree->strings);
    interner_free(&tree->sites);
    vec_free(&tree->nodes);
    free(tree);
}

size_t wick_tree_count(const struct wick_tree *tree)
{
    return tree->nodes.count;
}

bool wick_tree_get_node(const struct wick_tree *tree, size_t number, struct wick_node *node)
{
    if (number >= tree->nodes.count)
        return false;
    const struct tree_node *const own = &tree->nodes.items[number];
    const struct call_site *const site = tree_site(tree, own->site);
    *node = (struct wick_node){
        .name = site->name,
        .filename = site->filename,
        .line = site->line,
        .self = own->self,
        .cumulative = own->cumulative,
        .depth = own->depth,
        .parent = own->parent,
        .first_child = number + 1 < own->end ? number + 1 : 0,
        .next_sibling = own->end < tree->nodes.items[own->parent].end ? own->end : 0,
        .end = own->end,
        .is_inlined = own->is_inlined,
    };
    return true;
}

struct wick_value_type wick_tree_sample_type(const struct wick_tree *tree)
{
    return tree->type;
}

int64_t wick_tree_total(const struct wick_tree *tree)
{
    return tree->total;
}
