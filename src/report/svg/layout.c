#include "report/svg/layout.h"

#include "base/error.h"
#include "profile/values.h"
#include "report/svg/colour.h"

static uint32_t add_module(struct flame_layout *layout, const struct wick_profile *profile,
                           wick_id location_id)
{
    struct wick_location location;
    struct wick_mapping mapping;
    const char *name = "";
    if (wick_profile_get_location(profile, location_id, &location) &&
        wick_profile_get_mapping(profile, location.mapping, &mapping)) {
        const char *const slash = strrchr(mapping.filename, '/');
        name = slash ? slash + 1 : mapping.filename;
    }
    const uint32_t module = interner_add_text(&layout->module_names, name);
    if (module == layout->modules.count &&
        !vec_push(&layout->modules,
                  (struct flame_module){.name = interner_text(&layout->module_names, module)}))
        return INTERNER_NONE;
    return module;
}

/* Each value goes to its stack's leaf alone. */
static bool add_nodes(struct flame_layout *layout, const struct wick_profile *profile, size_t type)
{
    const struct wick_tree *const tree = layout->tree;
    vec_for_each (node, &tree->nodes) {
        const struct flame_node own = {
            .name = node->depth ? tree_site(tree, node->site)->name : "all",
            .parent = node->parent,
            .depth = node->depth,
            .height = 1,
            .module = node->depth
                          ? add_module(layout, profile, tree->site_locations.items[node->site])
                          : 0,
        };
        if (own.module == INTERNER_NONE || !vec_push(&layout->nodes, own))
            return false;
    }
    for (size_t i = 0; i < profile->samples.count; i++) {
        const struct wick_sample sample = profile_sample(profile, i);
        const int64_t value = sample.values[type];
        const bool is_base = value != 0 && sample_is_base(&sample);
        struct flame_node *const leaf = &layout->nodes.items[tree->sample_nodes[i]];
        leaf->width += llabs(value);
        *(is_base ? &leaf->before : &leaf->after) += is_base ? -value : value;
        layout->is_comparison |= is_base;
    }
    return true;
}

static void sum_upwards(struct flame_layout *layout)
{
    for (size_t i = layout->nodes.count - 1; i > 0; i--) {
        const struct flame_node *const node = &layout->nodes.items[i];
        struct flame_node *const parent = &layout->nodes.items[node->parent];
        parent->before += node->before;
        parent->after += node->after;
        parent->width += node->width;
        if (parent->height <= node->height)
            parent->height = node->height + 1;
        if (!flame_is_special(node->name))
            layout->modules.items[node->module].area += (double)node->width;
    }
}

static int by_area(const void *left, const void *right, void *context)
{
    const struct flame_module *const modules = context;
    const struct flame_module *const a = &modules[*(const uint32_t *)left];
    const struct flame_module *const b = &modules[*(const uint32_t *)right];
    return a->area != b->area ? (a->area < b->area ? 1 : -1) : strcmp(a->name, b->name);
}

static int by_parent_and_name(const void *left, const void *right, void *context)
{
    const struct flame_node *const nodes = context;
    const struct flame_node *const a = &nodes[*(const uint32_t *)left];
    const struct flame_node *const b = &nodes[*(const uint32_t *)right];
    return a->parent != b->parent ? (a->parent < b->parent ? -1 : 1) : strcmp(a->name, b->name);
}

/* Fills `order` with the numbers from `first` up to `end`, sorted. */
static void sort_numbers(uint32_t *order, size_t first, size_t end,
                         int (*compare)(const void *, const void *, void *), void *items)
{
    for (size_t i = first; i < end; i++)
        order[i - first] = (uint32_t)i;
    qsort_r(order, end - first, sizeof *order, compare, items);
}

/* The widest that a node with no box may be. */
static int64_t find_mass_limit(const struct flame_layout *layout, int64_t resolution)
{
    const int64_t whole = layout->nodes.items[0].width;
    for (int64_t limit = whole / resolution;; limit += limit / 16 + 1) {
        size_t n_boxes = 0;
        vec_for_each (node, &layout->nodes)
            n_boxes += node->width > limit;
        if (n_boxes <= FLAME_MAX_BOXES)
            return limit;
    }
}

/* Puts a node whose parent has a box in the newest mass, or in a new one. */
static bool join_mass(struct flame_layout *layout, struct flame_node *node, bool is_new)
{
    const struct flame_mass fresh = {
        .left = node->left, .depth = node->depth, .widths = layout->mass_widths.count};
    if (is_new && !vec_push(&layout->masses, fresh))
        return false;
    node->mass = (uint32_t)layout->masses.count;
    struct flame_mass *const mass = &layout->masses.items[node->mass - 1];
    mass->n_frames++;
    mass->before += node->before;
    mass->after += node->after;
    for (; mass->height < node->height; mass->height++)
        if (!vec_push(&layout->mass_widths, 0))
            return false;
    return true;
}

static bool place(struct flame_layout *layout, const uint32_t *order, int64_t mass_limit)
{
    const struct flame_node *previous = NULL;
    for (size_t i = 0; i + 1 < layout->nodes.count; i++) {
        struct flame_node *const node = &layout->nodes.items[order[i]];
        const struct flame_node *const parent = &layout->nodes.items[node->parent];
        const bool is_first = !previous || previous->parent != node->parent;
        node->left = is_first ? parent->left : previous->left + previous->width;
        node->mass = parent->mass;
        if (!node->mass && node->width <= mass_limit &&
            !join_mass(layout, node, is_first || !previous->mass))
            return false;
        if (node->mass) {
            const struct flame_mass *const mass = &layout->masses.items[node->mass - 1];
            layout->mass_widths.items[mass->widths + node->depth - mass->depth] += node->width;
        }
        previous = node;
    }
    return true;
}

static bool arrange(struct flame_layout *layout, int64_t resolution)
{
    uint32_t *const order = calloc(layout->nodes.count, sizeof *order); /* Modules are fewer. */
    if (!order)
        return false;
    sum_upwards(layout);
    sort_numbers(order, 0, layout->modules.count, by_area, layout->modules.items);
    for (size_t rank = 0; rank < layout->modules.count; rank++)
        layout->modules.items[order[rank]].rank = rank;
    sort_numbers(order, 1, layout->nodes.count, by_parent_and_name, layout->nodes.items);
    const bool is_placed = place(layout, order, find_mass_limit(layout, resolution));
    free(order);
    return is_placed;
}

int flame_layout_make(struct flame_layout *layout, const struct report *report, int64_t resolution,
                      struct wick_error *err)
{
    const struct wick_profile *const profile = report->profile;
    const struct tree_options options = {
        .sample_type = report->type.type, .max_depth = FLAME_MAX_DEPTH, .wants_sample_nodes = true};
    const int status = tree_new(profile, &options, &layout->tree, err);
    if (status != WICK_OK)
        return status;
    layout->variances = tree_variances(layout->tree, &report->noise, profile->samples.count);
    return layout->variances && add_nodes(layout, profile, report->noise.sampling.type) &&
                   arrange(layout, resolution)
               ? WICK_OK
               : wick_fail_memory(err);
}

void flame_layout_free(struct flame_layout *layout)
{
    vec_free(&layout->nodes);
    free(layout->variances);
    vec_free(&layout->masses);
    vec_free(&layout->mass_widths);
    vec_free(&layout->modules);
    interner_free(&layout->module_names);
    wick_tree_free(layout->tree);
}
