/* top_print.c: a `struct top` as a table, a summary and JSON. */
#include "report/top.h"

#include "report/hints.h"

#include <sys/param.h>

enum { SUMMARY_WIDTH_IN_LOGS = 120 };

static size_t rows_to_show(const struct top *top, size_t max_rows)
{
    return max_rows ? MIN(max_rows, top->rows.count) : top->rows.count;
}

static void add_cost(struct table *table, const struct report *report, int64_t value,
                     enum style style)
{
    table_cell(table, style, report_share(report, value).text);
    table_cell(table, style, report_value(report, value).text);
}

static bool is_noise(const struct top *top, const struct report *report, const struct top_row *row)
{
    return report_is_noise(report, top_cost(top, row), row->variance);
}

/* The value that the rows are ranked by stands out, and has its error. */
static void add_ranked(struct table *table, const struct top *top, const struct report *report,
                       const struct top_row *row)
{
    const int64_t value = top_cost(top, row);
    add_cost(table, report, value,
             is_noise(top, report, row) ? STYLE_DIM : table_heat(value, report->total));
    report_add_error(report, table, value, row->variance);
}

static void add_titles(struct table *table, const struct top *top, const struct report *report)
{
    static const char *const titles[][6] = {
        {"flat%", "flat", "cum%", "cum"},           {"flat%", "flat", "before", "after", "cum"},
        {"cum%", "cum", "before", "after", "flat"}, {"share", "value"},
        {"share", "change", "before", "after"},
    };
    const size_t layout = top->label              ? 3 + report->is_comparison
                          : report->is_comparison ? 1 + top->is_by_cum
                                                  : 0;
    for (size_t i = 0; titles[layout][i]; i++) {
        table_cell(table, STYLE_BOLD, titles[layout][i]);
        if (i == (layout == 0 && top->is_by_cum ? 3 : 1))
            report_add_error_title(report, table);
    }
    table_name(table, STYLE_BOLD, "", top->label ?: top->title ?: "function");
}

static void add_change(struct table *table, const struct top *top, const struct report *report,
                       const struct top_row *row)
{
    const int64_t change = top_cost(top, row), before = top_cost_before(top, row);
    const bool is_new = row->cum_before == 0 && row->cum != 0;
    const bool is_gone = row->cum_before != 0 && row->cum_before + row->cum == 0;
    add_ranked(table, top, report, row);
    table_cell(table, STYLE_PLAIN, is_new ? "new" : units_format(before, top->unit).text);
    table_cell(table, STYLE_PLAIN,
               is_gone ? "gone" : units_format(before + change, top->unit).text);
    if (!top->label)
        table_cell(table, STYLE_DIM,
                   report_value(report, top->is_by_cum ? row->flat : row->cum).text);
}

static void add_row(struct table *table, const struct top *top, const struct report *report,
                    const struct top_row *row)
{
    if (report->is_comparison) {
        add_change(table, top, report, row);
    } else {
        if (!top->label && top->is_by_cum)
            add_cost(table, report, row->flat, STYLE_DIM);
        add_ranked(table, top, report, row);
        if (!top->label && !top->is_by_cum)
            add_cost(table, report, row->cum, STYLE_DIM);
    }
    table_name(table, STYLE_PLAIN, "", row->name);
}

static void add_rest(struct table *table, const struct top *top, const struct report *report,
                     size_t n_shown, int64_t rest)
{
    const struct quantity count = units_format((int64_t)(top->rows.count - n_shown), "count");
    char text[96];
    if (top->is_by_cum || top->label) {
        table_line(table, STYLE_DIM, "  and %s more (-n 0 shows all)", count.text);
        return;
    }
    snprintf(text, sizeof text, "in %s more (-n 0 shows all)", count.text);
    table_cell(table, STYLE_DIM, report_share(report, rest).text);
    table_name(table, STYLE_DIM, "", text);
}

int top_print_table(const struct top *top, const struct report *report, size_t max_rows, FILE *out,
                    struct wick_error *err)
{
    struct table table = table_start_for_functions(out);
    const size_t n_rows = rows_to_show(top, max_rows);
    report_add_heading(report, &table);
    if (n_rows > 0)
        add_titles(&table, top, report);
    else
        table_line(&table, STYLE_PLAIN, "%s", report_why_empty(report));

    /* Real changes, then those within the noise, then none. */
    size_t n_shown = 0;
    int64_t rest = 0;
    bool has_noise = false;
    for (int group = 0; group < 3; group++) {
        vec_for_each (row, &top->rows) {
            if (group != (top_cost(top, row) == 0 ? 2 : is_noise(top, report, row)))
                continue;
            if (n_shown++ >= n_rows) {
                rest += row->flat;
                continue;
            }
            add_row(&table, top, report, row);
            has_noise |= group == 1;
        }
    }
    if (n_rows < top->rows.count)
        add_rest(&table, top, report, n_rows, rest);
    if (has_noise)
        report_explain_noise(report, &table);
    report_add_notes(report, &table);
    if (top->problem.code != WICK_OK)
        table_line(&table, STYLE_YELLOW, "note: %s", top->problem.message);
    struct hints hints;
    hints_find(&hints, top, report, n_rows);
    for (size_t i = 0; i < hints.count; i++)
        table_line(&table, STYLE_DIM, "hint: %s", hints.texts[i]);
    return table_finish(&table, err);
}

void top_print_summary(const struct top *top, size_t max_rows, FILE *out)
{
    const struct report report = {.type = {top->type, top->unit}, .total = top->total};
    struct table table = table_start(out);
    if (table.width == 0)
        table.width = SUMMARY_WIDTH_IN_LOGS;
    for (size_t i = 0; i < rows_to_show(top, max_rows) && top->rows.items[i].flat != 0; i++) {
        add_cost(&table, &report, top->rows.items[i].flat,
                 table_heat(top->rows.items[i].flat, top->total));
        table_name(&table, STYLE_PLAIN, "", top->rows.items[i].name);
    }
    table_finish(&table, NULL);
}

/* Turns each integer of an object from millionths into the count that the input had. */
static void restore_decimals(json_t *object)
{
    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at)) {
        const json_t *const value = json_object_iter_value(at);
        if (json_is_integer(value))
            json_object_iter_set_new(object, at,
                                     json_real(json_number_value(value) / WICK_FRACTIONAL_SCALE));
    }
}

int top_print_json(const struct top *top, const struct report *report, size_t max_rows, FILE *out,
                   struct wick_error *err)
{
    json_t *rows = json_array();
    for (size_t i = 0; rows && i < rows_to_show(top, max_rows); i++) {
        const struct top_row *const row = &top->rows.items[i];
        json_t *const object =
            json_pack("{s:o, s:I, s:I}", "name", report_json_text(row->name), "flat",
                      (json_int_t)row->flat, "cum", (json_int_t)row->cum);
        rows = report_json_append(
            rows, report_json_error(report, object, top_cost(top, row), row->variance));
    }
    json_t *const document = report_as_json(report, rows);
    if (document && strcmp(report->type.unit, WICK_FRACTIONAL_UNIT) == 0) {
        json_object_set_new(document, "unit", json_string("count"));
        restore_decimals(document);
        for (size_t i = 0; i < json_array_size(rows); i++)
            restore_decimals(json_array_get(rows, i));
    }
    return report_json_print(document, out, err);
}
