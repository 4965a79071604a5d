#include "upload/instana/tree.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/units.h"
#include "base/utf8.h"
#include "profile/tree/tree.h"
#include "profile/values.h"

#include <jansson.h>

#define CHILDREN ",\"children\":["
#define SITE_FORMAT (JSON_COMPACT | JSON_EMBED | JSON_REAL_PRECISION(15))

enum {
    SITE_PUNCTUATION = sizeof "{" CHILDREN "]}," - 1,
    MAX_OTHER_BYTES = 160, /* An "[other]" with the longest numbers. */
};

struct values {
    int64_t count, amount;
};

/* Beside each node of the call tree. */
struct node {
    const struct call_site *site;
    struct values self, cumulative;
    uint32_t parent, depth;
    uint32_t n_left_out;                /* Of its children. */
    uint32_t first_child, next_sibling; /* Among those that are kept. 0 if none. */
    bool is_kept;
};

struct tree {
    struct node *nodes; /* The first holds the roots. Parents come before their children. */
    size_t count;
    bool is_time;
};

static void add_values(struct values *sum, struct values values)
{
    sum->count += values.count;
    sum->amount += values.amount;
}

/* The call tree has the amounts. This adds the counts. */
static bool add_nodes(struct tree *tree, const struct wick_tree *calls,
                      const struct wick_profile *profile)
{
    struct node *const nodes = tree->nodes = calloc(calls->nodes.count + 1, sizeof *nodes);
    if (!nodes)
        return false;
    vec_for_each (call, &calls->nodes)
        nodes[tree->count++] = (struct node){.site = tree_site(calls, call->site),
                                             .self.amount = call->self,
                                             .parent = call->parent,
                                             .depth = call->depth,
                                             .is_kept = call->depth == 0};
    const bool has_count = strcmp(profile->types.items[0].unit, "count") == 0;
    for (size_t i = 0; has_count && i < profile->samples.count; i++)
        nodes[calls->sample_nodes[i]].self.count += profile_sample(profile, i).values[0];
    for (size_t i = tree->count; i-- > 1;) {
        add_values(&nodes[i].cumulative, nodes[i].self);
        add_values(&nodes[nodes[i].parent].cumulative, nodes[i].cumulative);
        nodes[nodes[i].parent].n_left_out++;
    }
    return true;
}

/* All of a call site but its children. */
static json_t *site_json(const struct tree *tree, const struct call_site *site,
                         struct values values)
{
    char *const name = utf8_repair(site->name), *const filename = utf8_repair(site->filename);
    json_t *const measurement = tree->is_time && values.amount
                                    ? json_real((double)values.amount / (double)NS_PER_MS)
                                    : json_integer(values.amount);
    json_t *const object = json_pack("{ss ss sI so sI}", "method_name", name, "file_name", filename,
                                     "file_line", (json_int_t)site->line, "measurement",
                                     measurement, "num_samples", (json_int_t)values.count);
    free(name);
    free(filename);
    return object;
}

/* Puts each parent before its children, since no value is negative. */
static int compare_nodes(const void *left, const void *right, void *context)
{
    const struct tree *const tree = context;
    const struct node *const a = &tree->nodes[*(const uint32_t *)left];
    const struct node *const b = &tree->nodes[*(const uint32_t *)right];
    if (a->cumulative.amount != b->cumulative.amount)
        return a->cumulative.amount > b->cumulative.amount ? -1 : 1;
    if (a->depth != b->depth)
        return a->depth < b->depth ? -1 : 1;
    const int order = call_site_compare(a->site, b->site);
    return order ? order : (a > b) - (a < b);
}

/* Keeps the node if it fits. Each kept node with children left out holds room for an "[other]". */
static bool consider(struct tree *tree, struct node *node, size_t *room)
{
    struct node *const parent = &tree->nodes[node->parent];
    const size_t available = *room + (parent->n_left_out == 1 ? MAX_OTHER_BYTES : 0);
    if (!parent->is_kept || available < strlen(node->site->name) + MAX_OTHER_BYTES)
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
    struct node *const nodes = tree->nodes;
    const size_t count = tree->count - 1;
    uint32_t *const order = calloc(tree->count + 1, sizeof *order);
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
static bool open_site(const struct tree *tree, const struct call_site *place, struct values values,
                      byte_vec *out)
{
    json_t *const site = site_json(tree, place, values);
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
    for (uint32_t at = parent->first_child; at; at = tree->nodes[at].next_sibling) {
        const struct node *const child = &tree->nodes[at];
        if (!open_site(tree, child->site, child->self, out) || !write_children(tree, child, out) ||
            !put(out, "]}"))
            return false;
        add_values(&rest, (struct values){-child->cumulative.count, -child->cumulative.amount});
    }
    static const struct call_site other = {"[other]", "", 0};
    return parent->n_left_out == 0 || (open_site(tree, &other, rest, out) && put(out, "]}"));
}

int instana_tree_write(const struct wick_profile *profile, size_t max_size, byte_vec *out,
                       struct wick_error *err)
{
    const struct wick_value_type amount = profile->types.items[profile->types.count - 1];
    const struct tree_options options = {.sample_type = amount.type,
                                         .flags = WICK_TREE_BY_LINE,
                                         .max_depth = INSTANA_MAX_DEPTH,
                                         .omits_middle = true,
                                         .shows_every_sample = true,
                                         .wants_sample_nodes = true};
    struct tree tree = {.is_time = units_time_scale(amount.unit) != 0};
    struct wick_tree *calls = NULL;
    struct sums counts; /* Taken to see that they fit. */
    int status = sums_take(&counts, profile, 0, err) ?: tree_new(profile, &options, &calls, err);
    if (status == WICK_OK &&
        !(add_nodes(&tree, calls, profile) && choose(&tree, max_size) && put(out, "[") &&
          write_children(&tree, tree.nodes, out) && put(out, "]")))
        status = wick_fail_memory(err);
    wick_tree_free(calls);
    free(tree.nodes);
    return status;
}
