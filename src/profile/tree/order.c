/* order.c: a parent always has a lower number than its children, so a loop down the numbers
 * visits children first, and a loop up them parents first. Nothing recurses. */
#include "profile/tree/tree.h"

static int compare_texts(const char *a, const char *b)
{
    return a == b ? 0 : strcmp(a, b);
}

int call_site_compare(const struct call_site *a, const struct call_site *b)
{
    int order = compare_texts(a->name, b->name);
    if (order == 0)
        order = compare_texts(a->filename, b->filename);
    return order != 0 ? order : (a->line > b->line) - (a->line < b->line);
}

static int compare_siblings(const void *left, const void *right, void *context)
{
    const struct wick_tree *const tree = context;
    const struct tree_node *const a = &tree->nodes.items[*(const uint32_t *)left];
    const struct tree_node *const b = &tree->nodes.items[*(const uint32_t *)right];
    if (llabs(a->cumulative) != llabs(b->cumulative))
        return llabs(a->cumulative) > llabs(b->cumulative) ? -1 : 1;
    return call_site_compare(tree_site(tree, a->site), tree_site(tree, b->site));
}

/* Leaves in each `end` the size of the node's subtree. */
static void sum_upwards(struct tree_node *nodes, size_t count)
{
    for (size_t i = count; i-- > 0;) {
        nodes[i].cumulative += nodes[i].self;
        nodes[i].end++;
        if (i > 0) {
            nodes[nodes[i].parent].cumulative += nodes[i].cumulative;
            nodes[nodes[i].parent].end += nodes[i].end;
        }
    }
}

/* Node N gets `children` from starts[N] up to starts[N + 1]. */
static void group_children(const struct tree_node *nodes, size_t count, uint32_t *starts,
                           uint32_t *children)
{
    for (size_t i = 1; i < count; i++)
        starts[nodes[i].parent]++;
    for (size_t i = 1; i <= count; i++)
        starts[i] += starts[i - 1];
    for (uint32_t i = 1; i < count; i++)
        children[--starts[nodes[i].parent]] = i;
}

/* Gives each node its number in pre-order, and restates its links in those numbers. */
static void renumber(struct wick_tree *tree, const uint32_t *starts, uint32_t *children,
                     uint32_t *numbers)
{
    struct tree_node *const nodes = tree->nodes.items;
    for (size_t i = 0; i < tree->nodes.count; i++) {
        const size_t n_children = starts[i + 1] - starts[i];
        if (n_children > 1)
            qsort_r(children + starts[i], n_children, sizeof *children, compare_siblings, tree);
        uint32_t next = numbers[i] + 1;
        for (uint32_t at = starts[i]; at < starts[i + 1]; at++) {
            struct tree_node *const child = &nodes[children[at]];
            numbers[children[at]] = next;
            next += child->end;
            child->end = next;
            child->parent = numbers[i];
            child->depth = (nodes[i].depth + 1U) & INT32_MAX;
        }
    }
}

bool tree_order(struct wick_tree *tree, size_t n_samples)
{
    const size_t count = tree->nodes.count;
    uint32_t *const starts = calloc(count + 1, sizeof *starts);
    uint32_t *const children = calloc(count, sizeof *children);
    uint32_t *const numbers = calloc(count, sizeof *numbers);
    struct tree_node *ordered = NULL;
    if (starts && children && numbers) {
        sum_upwards(tree->nodes.items, count);
        group_children(tree->nodes.items, count, starts, children);
        renumber(tree, starts, children, numbers);
        ordered = calloc(count, sizeof *ordered);
    }
    free(starts);
    free(children);
    if (ordered) {
        for (size_t i = 0; i < count; i++)
            ordered[numbers[i]] = tree->nodes.items[i];
        for (size_t i = 0; tree->sample_nodes && i < n_samples; i++)
            tree->sample_nodes[i] = numbers[tree->sample_nodes[i]];
        free(tree->nodes.items);
        tree->nodes.items = ordered;
        tree->nodes.capacity = count;
    }
    free(numbers);
    return ordered != NULL;
}
