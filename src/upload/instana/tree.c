#include "upload/instana/tree.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/units.h"
#include "base/utf8.h"
#include "profile/tree/tree.h"

#include <jansson.h>

#define CHILDREN ",\"children\":["
#define SITE_FORMAT (JSON_COMPACT | JSON_EMBED | JSON_REAL_PRECISION(15))

enum {
    SITE_PUNCTUATION = sizeof "{" CHILDREN "]}," - 1,
    MAX_OTHER_BYTES = 160, /* An "[other]" with the longest numbers. */
};

/* The first sites of every tree. */
enum { SITE_OTHER, SITE_OMITTED, SITE_NO_STACK };

struct values {
    int64_t count, amount;
};

struct node {
    struct values self, cumulative;
    uint32_t site, parent, depth;
    uint32_t n_left_out;                /* Of its children. */
    uint32_t first_child, next_sibling; /* Among those that are kept. 0 if none. */
    bool is_kept;
};

struct tree {
    struct interner strings;
    struct interner sites;  /* Of `struct call_site`. */
    struct interner edges;  /* Of a parent and a site. Edge N leads to node N + 1. */
    VEC(struct node) nodes; /* The first holds the roots. Parents come before their children. */
    bool is_time;
};

static const char *add_string(struct tree *tree, const char *text)
{
    char *const repaired = utf8_repair(text);
    const uint32_t number = repaired ? interner_add_text(&tree->strings, repaired) : INTERNER_NONE;
    free(repaired);
    return number == INTERNER_NONE ? NULL : interner_text(&tree->strings, number);
}

static uint32_t add_site(struct tree *tree, const char *name, const char *filename, int64_t line)
{
    const struct call_site site = {add_string(tree, name), add_string(tree, filename), line};
    return site.name && site.filename ? interner_add(&tree->sites, &site, sizeof site)
                                      : INTERNER_NONE;
}

static const struct call_site *get_site(const struct tree *tree, uint32_t number)
{
    return (const void *)interner_text(&tree->sites, number);
}

/* Moves `at` to its child for `site`. */
static bool descend(struct tree *tree, uint32_t *at, uint32_t site)
{
    const uint32_t edge[] = {*at, site};
    const uint32_t number = interner_add(&tree->edges, edge, sizeof edge);
    if (number == INTERNER_NONE)
        return false;
    if (number + 1 == tree->nodes.count) {
        struct node *const parent = &tree->nodes.items[*at];
        const struct node child = {.site = site, .parent = *at, .depth = parent->depth + 1};
        parent->n_left_out++;
        if (!vec_push(&tree->nodes, child))
            return false;
    }
    *at = number + 1;
    return true;
}

/* `sites` lies beside the frames of `stacks`. Gives the node where the sample ends. */
static bool add_stack(struct tree *tree, const struct stacks *stacks, const uint32_t *sites,
                      const struct wick_sample *sample, uint32_t *at)
{
    size_t depth = 0;
    for (size_t i = 0; i < sample->n_locations; i++)
        depth += stacks_location(stacks, sample->locations[i]).count;
    const size_t cut = INSTANA_MAX_DEPTH / 2;
    const size_t n_omitted = depth > INSTANA_MAX_DEPTH ? depth - INSTANA_MAX_DEPTH + 1 : 0;

    size_t level = 0;
    for (size_t i = sample->n_locations; i-- > 0;) {
        const struct index_range range = stacks_location(stacks, sample->locations[i]);
        for (uint32_t k = range.count; k-- > 0; level++) {
            const bool is_omitted = level >= cut && level < cut + n_omitted;
            if ((!is_omitted || level == cut) &&
                !descend(tree, at, is_omitted ? SITE_OMITTED : sites[range.first + k]))
                return false;
        }
    }
    return depth > 0 || descend(tree, at, SITE_NO_STACK);
}

static void add_values(struct values *sum, struct values values)
{
    sum->count += values.count;
    sum->amount += values.amount;
}

static int grow(struct tree *tree, const struct stacks *stacks, struct wick_error *err)
{
    const struct wick_profile *const profile = stacks->profile;
    const bool has_count = strcmp(profile->types.items[0].unit, "count") == 0;
    uint32_t *const sites = calloc(stacks->names.numbers.count + 1, sizeof *sites);
    bool grown = sites && vec_push(&tree->nodes, (struct node){.is_kept = true}) &&
                 add_site(tree, "[other]", "", 0) == SITE_OTHER &&
                 add_site(tree, "[omitted frames]", "", 0) == SITE_OMITTED &&
                 add_site(tree, "[no stack]", "", 0) == SITE_NO_STACK;
    for (size_t i = 0; grown && i < stacks->names.numbers.count; i++) {
        const struct wick_frame *const frame = &stacks->frames[i];
        sites[i] = add_site(tree, frame->name, frame->filename, frame->line);
        grown = sites[i] != INTERNER_NONE;
    }
    struct values total = {0};
    bool overflows = false;
    for (size_t i = 0; grown && !overflows && i < profile->samples.count; i++) {
        const struct wick_sample sample = stacks_sample(stacks, i);
        const struct values values = {has_count ? sample.values[0] : 0,
                                      sample.values[profile->types.count - 1]};
        uint32_t leaf = 0;
        overflows = __builtin_add_overflow(total.count, values.count, &total.count) ||
                    __builtin_add_overflow(total.amount, values.amount, &total.amount) ||
                    tree->nodes.count > WICK_TREE_MAX_NODES;
        grown = add_stack(tree, stacks, sites, &sample, &leaf);
        if (grown && !overflows)
            add_values(&tree->nodes.items[leaf].self, values);
    }
    free(sites);
    if (!grown)
        return wick_fail_memory(err);
    if (overflows)
        return wick_fail(err, WICK_ERR_LIMIT, "the profile's total or its call tree is too large");
    for (size_t i = tree->nodes.count - 1; i > 0; i--) {
        struct node *const node = &tree->nodes.items[i];
        add_values(&node->cumulative, node->self);
        add_values(&tree->nodes.items[node->parent].cumulative, node->cumulative);
    }
    return WICK_OK;
}

/* All of a call site but its children. */
static json_t *site_json(const struct tree *tree, uint32_t number, struct values values)
{
    const struct call_site *const site = get_site(tree, number);
    json_t *const measurement = tree->is_time && values.amount
                                    ? json_real((double)values.amount / (double)NS_PER_MS)
                                    : json_integer(values.amount);
    return json_pack("{ss ss sI so sI}", "method_name", site->name, "file_name", site->filename,
                     "file_line", (json_int_t)site->line, "measurement", measurement, "num_samples",
                     (json_int_t)values.count);
}

/* Puts each parent before its children, since no value is negative. */
static int compare_nodes(const void *left, const void *right, void *context)
{
    const struct tree *const tree = context;
    const struct node *const a = &tree->nodes.items[*(const uint32_t *)left];
    const struct node *const b = &tree->nodes.items[*(const uint32_t *)right];
    if (a->cumulative.amount != b->cumulative.amount)
        return a->cumulative.amount > b->cumulative.amount ? -1 : 1;
    if (a->depth != b->depth)
        return a->depth < b->depth ? -1 : 1;
    const int order = call_site_compare(get_site(tree, a->site), get_site(tree, b->site));
    return order ? order : (a > b) - (a < b);
}

/* Keeps the node if it fits. Each kept node with children left out holds room for an "[other]". */
static bool consider(struct tree *tree, struct node *node, size_t *room)
{
    struct node *const parent = &tree->nodes.items[node->parent];
    const size_t available = *room + (parent->n_left_out == 1 ? MAX_OTHER_BYTES : 0);
    if (!parent->is_kept || available < strlen(get_site(tree, node->site)->name) + MAX_OTHER_BYTES)
        return true;
    json_t *const site = site_json(tree, node->site, node->self);
    const size_t size = json_dumpb(site, NULL, 0, SITE_FORMAT);
    json_decref(site);
    const size_t cost = size + SITE_PUNCTUATION + (node->n_left_out ? MAX_OTHER_BYTES : 0);
    if (cost <= available) {
        *room = available - cost;
        node->is_kept = true;
        parent->n_left_out--;
    }
    return size > 0;
}

/* Keeps and links the heaviest nodes that fit. */
static bool choose(struct tree *tree, size_t max_size)
{
    struct node *const nodes = tree->nodes.items;
    const size_t count = tree->nodes.count - 1;
    uint32_t *const order = calloc(count + 1, sizeof *order);
    if (!order)
        return false;
    for (uint32_t i = 0; i < count; i++)
        order[i] = i + 1;
    qsort_r(order, count, sizeof *order, compare_nodes, tree);

    size_t room = max_size - MAX_OTHER_BYTES - strlen("[]");
    bool chosen = true;
    for (size_t i = 0; chosen && i < count; i++)
        chosen = consider(tree, &nodes[order[i]], &room);
    for (size_t i = count; i-- > 0;) {
        struct node *const node = &nodes[order[i]];
        if (node->is_kept) {
            node->next_sibling = nodes[node->parent].first_child;
            nodes[node->parent].first_child = order[i];
        }
    }
    free(order);
    return chosen;
}

static int put_piece(const char *piece, size_t size, void *context)
{
    byte_vec *const out = context;
    return vec_append(out, piece, size) ? 0 : -1;
}

static bool put(byte_vec *out, const char *text)
{
    return put_piece(text, strlen(text), out) == 0;
}

/* Each site is dumped alone: as one Jansson document, a tree takes several times its text. */
static bool open_site(const struct tree *tree, uint32_t number, struct values values, byte_vec *out)
{
    json_t *const site = site_json(tree, number, values);
    const bool written = put(out, out->items[out->count - 1] == '[' ? "{" : ",{") &&
                         json_dump_callback(site, put_piece, out, SITE_FORMAT) == 0 &&
                         put(out, CHILDREN);
    json_decref(site);
    return written;
}

// NOLINTNEXTLINE(misc-no-recursion): no deeper than INSTANA_MAX_DEPTH
static bool write_children(const struct tree *tree, const struct node *parent, byte_vec *out)
{
    struct values rest = {parent->cumulative.count - parent->self.count,
                          parent->cumulative.amount - parent->self.amount};
    for (uint32_t at = parent->first_child; at; at = tree->nodes.items[at].next_sibling) {
        const struct node *const child = &tree->nodes.items[at];
        if (!open_site(tree, child->site, child->self, out) || !write_children(tree, child, out) ||
            !put(out, "]}"))
            return false;
        add_values(&rest, (struct values){-child->cumulative.count, -child->cumulative.amount});
    }
    return parent->n_left_out == 0 || (open_site(tree, SITE_OTHER, rest, out) && put(out, "]}"));
}

int instana_tree_write(const struct wick_profile *profile, size_t max_size, byte_vec *out,
                       struct wick_error *err)
{
    const struct wick_value_type *const types = profile->types.items;
    struct tree tree = {.is_time = units_time_scale(types[profile->types.count - 1].unit) != 0};
    struct stacks stacks;
    struct interner names = {0};
    int status = stacks_init(&stacks, profile, types[0].type, &names, err);
    if (status == WICK_OK)
        status = grow(&tree, &stacks, err);
    stacks_free(&stacks);
    interner_free(&names);
    interner_free(&tree.edges);
    if (status == WICK_OK && !(choose(&tree, max_size) && put(out, "[") &&
                               write_children(&tree, tree.nodes.items, out) && put(out, "]")))
        status = wick_fail_memory(err);
    interner_free(&tree.strings);
    interner_free(&tree.sites);
    vec_free(&tree.nodes);
    return status;
}
