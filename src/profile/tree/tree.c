/* tree.c: a call tree's life, and reading it through the public interface. */
#include "profile/tree/tree.h"

#include "base/error.h"
#include "profile/options.h"
#include "profile/values.h"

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
                 const struct tree_options *options, struct wick_error *err)
{
    struct stacks stacks;
    struct sums sums = {0}; /* No sum in the tree can overflow if these do not. */
    const int status = stacks_init(&stacks, profile, options->sample_type, &tree->strings, err)
                           ?: copy_type(tree, profile->types.items[stacks.type], err)
                           ?: sums_take(&sums, profile, stacks.type, err)
                           ?: tree_grow(tree, &stacks, options, err);
    stacks_free(&stacks);
    tree->total = sums_whole(sums);
    if (status == WICK_OK && !tree_order(tree, profile->samples.count))
        return wick_fail_memory(err);
    return status;
}

int tree_new(const struct wick_profile *profile, const struct tree_options *options,
             struct wick_tree **tree, struct wick_error *err)
{
    *tree = calloc(1, sizeof **tree);
    const int status = *tree ? build(*tree, profile, options, err) : wick_fail_memory(err);
    if (status != WICK_OK) {
        wick_tree_free(*tree);
        *tree = NULL;
    }
    return status;
}

int wick_tree_new(const struct wick_profile *profile, const struct wick_tree_options *options,
                  struct wick_tree **tree, struct wick_error *err)
{
    struct wick_tree_options own;
    *tree = NULL;
    const int status = options_read(&own, sizeof own, options, err);
    if (status != WICK_OK)
        return status;
    if (own.flags & ~(uint64_t)(WICK_TREE_BY_LINE | WICK_TREE_INVERTED))
        return wick_fail(err, WICK_ERR_ARGUMENT, "unknown flags %#llx for a tree",
                         (unsigned long long)own.flags);
    const struct tree_options wanted = {.sample_type = own.sample_type, .flags = own.flags};
    return tree_new(profile, &wanted, tree, err);
}

void wick_tree_free(struct wick_tree *tree)
{
    if (!tree)
        return;
    interner_free(&tree->strings);
    interner_free(&tree->sites);
    vec_free(&tree->nodes);
    vec_free(&tree->site_locations);
    free(tree->sample_nodes);
    free(tree);
}

struct variance *tree_variances(const struct wick_tree *tree, const struct noise *noise,
                                size_t n_samples)
{
    struct variance *const variances = calloc(tree->nodes.count, sizeof *variances);
    for (size_t i = 0; variances && noise->samples && i < n_samples; i++)
        variance_add(&variances[tree->sample_nodes[i]], noise->samples[i]);
    for (size_t i = tree->nodes.count; variances && i-- > 1;)
        variance_add(&variances[tree->nodes.items[i].parent], variances[i]);
    return variances;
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
