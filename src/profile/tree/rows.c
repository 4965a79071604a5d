/* rows.c: a tree as TiDB's flame-graph rows. */
#include "profile/tree/tree.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/param.h>

struct percent {
    char text[32];
};

struct wick_rows {
    const struct wick_tree *tree;
    size_t next;
    struct wick_row row;
    struct percent percent_abs;
    struct percent percent_rel;
    char *file;
    size_t file_size;
    /* A row shares its ancestors' lines with the row before, so only its end is rewritten. */
    char *function;
    size_t *indents; /* By depth: the bytes of `function` that the ancestors' lines fill. */
};

struct wick_rows *wick_rows_new(const struct wick_tree *tree)
{
    size_t deepest = 0, longest = 0;
    vec_for_each (node, &tree->nodes)
        deepest = MAX(deepest, (size_t)node->depth);
    vec_for_each (text, &tree->strings.entries)
        longest = MAX(longest, text->size);

    struct wick_rows *const rows = calloc(1, sizeof *rows);
    if (!rows)
        return NULL;
    rows->tree = tree;
    rows->file_size = longest + sizeof ":-9223372036854775808";
    rows->file = malloc(rows->file_size);
    rows->function = malloc(deepest * strlen("│ ") + longest + sizeof "├─");
    rows->indents = calloc(deepest + 1, sizeof *rows->indents);
    if (rows->file && rows->function && rows->indents)
        return rows;
    wick_rows_free(rows);
    return NULL;
}

void wick_rows_free(struct wick_rows *rows)
{
    if (!rows)
        return;
    free(rows->file);
    free(rows->function);
    free(rows->indents);
    free(rows);
}

static struct percent format_percent(int64_t part, int64_t whole)
{
    const double share = whole == 0 ? 0 : (double)llabs(part) / (double)llabs(whole) * 100;
    const char *const sign = part < 0 && share > 0 ? "-" : "";
    struct percent percent;
    if (share >= 99.95 && share <= 100.05)
        snprintf(percent.text, sizeof percent.text, "%s100%%", sign);
    else
        snprintf(percent.text, sizeof percent.text, share >= 1 ? "%s%.2f%%" : "%s%.2g%%", sign,
                 share);
    char *const comma = strchr(percent.text, ','); /* From the host program's locale. */
    if (comma)
        *comma = '.';
    return percent;
}

static void draw_function(struct wick_rows *rows, const struct wick_node *node,
                          const struct wick_node *parent)
{
    if (node->depth > 1 && rows->next == parent->first_child) {
        char *const line = rows->function + rows->indents[parent->depth];
        rows->indents[node->depth] =
            (size_t)(stpcpy(line, parent->next_sibling ? "│ " : "  ") - rows->function);
    }
    char *const branch = rows->function + rows->indents[node->depth];
    stpcpy(stpcpy(branch, node->next_sibling ? "├─" : "└─"), node->name);
    rows->row.function = rows->function;
}

static void describe_branch(struct wick_rows *rows, const struct wick_node *node)
{
    struct wick_node parent;
    wick_tree_get_node(rows->tree, node->parent, &parent);
    draw_function(rows, node, &parent);
    if (node->depth == 1)
        rows->row.root_child++;
    else
        rows->percent_rel = format_percent(node->cumulative, parent.cumulative);
    snprintf(rows->file, rows->file_size, "%s:%" PRId64, node->filename, node->line);
    rows->row.file = *node->filename ? rows->file : "<unknown>";
}

const struct wick_row *wick_rows_next(struct wick_rows *rows)
{
    struct wick_node node;
    if (!wick_tree_get_node(rows->tree, rows->next, &node))
        return NULL;
    rows->row = (struct wick_row){
        .function = node.name,
        .percent_abs = rows->percent_abs.text,
        .percent_rel = rows->percent_rel.text,
        .root_child = rows->row.root_child,
        .depth = node.depth,
        .file = node.name,
        .name = node.name,
        .self = node.self,
        .cumulative = node.cumulative,
    };
    /* Only the root of an empty tree has a total of zero, and it is the whole of that. */
    rows->percent_abs = rows->tree->total == 0 ? (struct percent){"100%"}
                                               : format_percent(node.cumulative, rows->tree->total);
    rows->percent_rel = rows->percent_abs;
    if (node.depth > 0)
        describe_branch(rows, &node);
    rows->next++;
    return &rows->row;
}
