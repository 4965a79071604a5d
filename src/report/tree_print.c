#include "report/tree_print.h"

#include "base/error.h"
#include "profile/tree/tree.h"

#include <inttypes.h>
#include <limits.h>
#include <sys/param.h>

enum {
    INDENT_WIDTH = 2,
    MAX_INDENTS = 60,
    OTHER_WIDTH = 60, /* For the numbers and a name. */
    MIN_INDENTS = 4,
};

struct tree_view {
    struct tree_request asked;
    struct wick_tree *tree;
    struct variance *variances; /* By node, of its cumulative value. NULL unless it is sampled. */
};

/* What is shown of a node. */
struct mark {
    bool is_shown;
    bool is_last;       /* Of its siblings. */
    uint8_t n_children; /* 2 stands for more too. */
    uint32_t n_indents; /* The nodes on its path, itself included, that have siblings. */
};

struct marks {
    struct mark *items; /* By the node's number. */
    size_t n_left_out;
};

static struct wick_node node_at(const struct tree_view *view, size_t number)
{
    struct wick_node node = {0};
    wick_tree_get_node(view->tree, number, &node);
    return node;
}

static struct variance variance_at(const struct tree_view *view, size_t number)
{
    return view->variances ? view->variances[number] : (struct variance){0};
}

/* Goes backwards, so that it meets children before their parent. */
static bool mark_nodes(struct marks *marks, const struct tree_view *view,
                       const struct report *report)
{
    const double least = view->asked.min_percent * (double)sums_whole(report->sums);
    const size_t count = wick_tree_count(view->tree);
    *marks = (struct marks){.items = calloc(count, sizeof *marks->items)};
    for (size_t number = count - 1; marks->items && number > 0; number--) {
        const struct wick_node node = node_at(view, number);
        struct mark *const mark = &marks->items[number];
        struct mark *const parent = &marks->items[node.parent];
        const bool has_value = node.cumulative != 0 || node.self != 0;
        const double size = (double)MAX(llabs(node.cumulative), llabs(node.self));
        mark->is_shown = mark->n_children > 0 || (has_value && size * 100 >= least);
        mark->is_shown &= view->asked.max_depth == 0 || node.depth <= view->asked.max_depth;
        marks->n_left_out += has_value && !mark->is_shown;
        mark->is_last = parent->n_children == 0;
        parent->n_children += mark->is_shown && parent->n_children < 2;
    }
    return marks->items != NULL;
}

struct lead {
    char text[(MAX_INDENTS + 1) * sizeof "├─"];
};

/* `is_open` tells for each indent whether more siblings follow. The outermost give way. */
static struct lead draw_lead(const bool *is_open, size_t n_indents, bool is_branch, size_t room)
{
    struct lead lead = {""};
    char *end = lead.text;
    const size_t first = n_indents > room ? n_indents - room + 1 : 0;
    if (first > 0)
        end = stpcpy(end, "… ");
    for (size_t i = first; i < n_indents; i++) {
        if (is_branch && i + 1 == n_indents)
            end = stpcpy(end, is_open[i] ? "├─" : "└─");
        else
            end = stpcpy(end, is_open[i] ? "│ " : "  ");
    }
    return lead;
}

static void add_node(struct table *table, const struct tree_view *view, const struct report *report,
                     const struct wick_node *node, struct variance variance, size_t n_repeats,
                     const char *lead)
{
    const bool is_inverted = view->asked.flags & WICK_TREE_INVERTED;
    const enum style style = report_is_noise(report, node->cumulative, variance)
                                 ? STYLE_DIM
                                 : table_heat(node->cumulative, report->total);
    table_cell(table, style, report_share(report, node->cumulative).text);
    table_cell(table, style, report_value(report, node->cumulative).text);
    report_add_error(report, table, node->cumulative, variance);
    if (!is_inverted)
        table_cell(table, STYLE_PLAIN, node->self ? report_value(report, node->self).text : "");

    /* Where the cost itself is, stands out from the way there. */
    const bool is_costly = is_inverted ? node->depth == n_repeats
                                       : node->self != 0 && llabs(node->self) >= report->total / 20;
    char place[NAME_MAX + 32] = "", repeats[32] = "", *text;
    if (view->asked.flags & WICK_TREE_BY_LINE && *node->filename)
        snprintf(place, sizeof place, "  %s:%" PRId64, basename(node->filename), node->line);
    if (n_repeats > 1)
        snprintf(repeats, sizeof repeats, " ×%zu", n_repeats);
    if (asprintf(&text, "%s%s%s", node->name, repeats, place) < 0) {
        table->has_failed = true;
        return;
    }
    table_name(table, is_costly ? STYLE_BOLD : STYLE_PLAIN, lead, text);
    free(text);
}

/* Whether the node only calls itself, so that its row and the next would say the same. */
static bool only_recurses(const struct tree_view *view, const struct mark *marks, size_t number)
{
    if (marks[number].n_children != 1 || !marks[number + 1].is_shown)
        return false;
    const struct wick_node node = node_at(view, number), child = node_at(view, number + 1);
    return node.self == 0 && node.cumulative == child.cumulative &&
           strcmp(node.name, child.name) == 0 &&
           (node.line == child.line || !(view->asked.flags & WICK_TREE_BY_LINE));
}

static void add_nodes(struct table *table, const struct tree_view *view,
                      const struct report *report, struct mark *marks)
{
    const size_t spare = MAX(table->width, OTHER_WIDTH + MIN_INDENTS * INDENT_WIDTH) - OTHER_WIDTH;
    const size_t room = table->width ? MIN(spare / INDENT_WIDTH, MAX_INDENTS) : MAX_INDENTS;
    const size_t count = wick_tree_count(view->tree);
    bool *const is_open = calloc(count, sizeof *is_open);
    table->has_failed |= !is_open;

    for (size_t number = 1; is_open && number < count; number++) {
        if (!marks[number].is_shown)
            continue;
        const struct mark *const parent = &marks[node_at(view, number).parent];
        const bool is_branch = parent->n_children > 1;
        const uint32_t n_indents = parent->n_indents + is_branch;
        if (is_branch)
            is_open[n_indents - 1] = !marks[number].is_last;
        const size_t first = number;
        while (only_recurses(view, marks, number))
            number++;
        marks[number].n_indents = n_indents;
        const struct wick_node node = node_at(view, number);
        add_node(table, view, report, &node, variance_at(view, number), number - first + 1,
                 draw_lead(is_open, n_indents, is_branch, room).text);
    }
    free(is_open);
}

static void add_titles(struct table *table, const struct tree_view *view,
                       const struct report *report)
{
    const bool is_inverted = view->asked.flags & WICK_TREE_INVERTED;
    table_cell(table, STYLE_BOLD, is_inverted ? "flat%" : "cum%");
    table_cell(table, STYLE_BOLD, is_inverted ? "flat" : "cum");
    report_add_error_title(report, table);
    if (!is_inverted)
        table_cell(table, STYLE_BOLD, "flat");
    table_name(table, STYLE_BOLD, "", is_inverted ? "function, then its callers" : "function");
}

static int print_table(const struct tree_view *view, struct marks marks,
                       const struct report *report, FILE *out, struct wick_error *err)
{
    struct table table = table_start_for_functions(out);
    report_add_heading(report, &table);
    if (marks.items[0].n_children > 0)
        add_titles(&table, view, report);
    else if (marks.n_left_out == 0)
        table_line(&table, STYLE_PLAIN, "%s", report_why_empty(report));
    add_nodes(&table, view, report, marks.items);
    if (marks.n_left_out > 0)
        table_line(&table, STYLE_DIM, "  %s more below --min %g%%%s",
                   units_format((int64_t)marks.n_left_out, "count").text, view->asked.min_percent,
                   view->asked.max_depth ? " or past --depth" : "");
    if (view->tree->is_folded)
        table_line(&table, STYLE_DIM,
                   "  functions that call one another in turn are shown for one round");
    bool has_noise = false;
    for (size_t number = 1; number < wick_tree_count(view->tree); number++)
        has_noise |=
            marks.items[number].is_shown &&
            report_is_noise(report, node_at(view, number).cumulative, variance_at(view, number));
    if (has_noise)
        report_explain_noise(report, &table);
    report_add_notes(report, &table);
    return table_finish(&table, err);
}

static json_t *node_as_json(const struct tree_view *view, const struct wick_node *node)
{
    /* Inverted, a function's own cost is all at the top. */
    const bool is_inverted = view->asked.flags & WICK_TREE_INVERTED;
    const int64_t flat = !is_inverted ? node->self : node->depth == 1 ? node->cumulative : 0;
    return json_pack("{s:o, s:I, s:I, s:I, s:o, s:I, s:b}", "name", report_json_text(node->name),
                     "depth", (json_int_t)node->depth, "flat", (json_int_t)flat, "cum",
                     (json_int_t)node->cumulative, "file", report_json_text(node->filename), "line",
                     (json_int_t)node->line, "inlined", node->is_inlined);
}

static int print_json(const struct tree_view *view, struct marks marks, const struct report *report,
                      FILE *out, struct wick_error *err)
{
    json_t *rows = json_array();
    for (size_t number = 1; rows && number < wick_tree_count(view->tree); number++) {
        const struct wick_node node = node_at(view, number);
        if (marks.items[number].is_shown)
            rows = report_json_append(rows, report_json_error(report, node_as_json(view, &node),
                                                              node.cumulative,
                                                              variance_at(view, number)));
    }
    return report_json_print(report_as_json(report, rows), out, err);
}

int tree_print(const struct tree_request *request, const struct report *report, FILE *out,
               struct wick_error *err)
{
    const bool is_sampled = report->noise.samples;
    const struct tree_options options = {.sample_type = report->type.type,
                                         .flags = request->flags,
                                         .wants_sample_nodes = is_sampled,
                                         .folds_rounds = !request->as_json};
    struct tree_view view = {.asked = *request};
    struct marks marks = {0};
    int status = tree_new(report->profile, &options, &view.tree, err);
    if (status == WICK_OK && is_sampled)
        view.variances = tree_variances(view.tree, &report->noise, report->profile->samples.count);
    if (status == WICK_OK)
        status = (view.variances || !is_sampled) && mark_nodes(&marks, &view, report)
                     ? (request->as_json ? print_json : print_table)(&view, marks, report, out, err)
                     : wick_fail_memory(err);
    free(marks.items);
    free(view.variances);
    wick_tree_free(view.tree);
    return status;
}
