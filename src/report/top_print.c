/* top_print.c: a `struct top` as a table, a summary and JSON. */
#include "base/terminal.h"
#include "base/text.h"
#include "base/units.h"
#include "report/json.h"
#include "report/shorten.h"
#include "report/top.h"

#include <sys/param.h>

enum {
    GAP = 2,
    MIN_NAME_WIDTH = 20,
    SUMMARY_WIDTH_IN_LOGS = 120,
    MAX_COMMENTS = 5,
    MAX_COMMENT_WIDTH = 400,
};

enum column { FLAT_SHARE, FLAT, CUM_SHARE, CUM, N_COLUMNS };

static const char *const titles[N_COLUMNS] = {"flat%", "flat", "cum%", "cum"};

struct table {
    const struct top *top;
    FILE *out;
    struct terminal terminal;
    size_t n_rows;
    enum column n_columns;
    int widths[N_COLUMNS];
    size_t name_width; /* 0: no limit. */
};

static size_t rows_to_show(const struct top *top, size_t max_rows)
{
    return max_rows ? MIN(max_rows, top->rows.count) : top->rows.count;
}

static struct quantity cell(const struct top *top, const struct top_row *row, enum column column)
{
    const int64_t value = column < CUM_SHARE ? row->flat : row->cum;
    return column == FLAT || column == CUM ? units_format(value, top->unit)
                                           : units_percent(value, top->total);
}

static void lay_out(struct table *table, size_t width)
{
    size_t used = GAP;
    for (enum column column = 0; column < table->n_columns; column++) {
        size_t widest = strlen(titles[column]);
        for (size_t i = 0; i < table->n_rows; i++) {
            const size_t size = strlen(cell(table->top, &table->top->rows.items[i], column).text);
            widest = MAX(widest, size);
        }
        table->widths[column] = (int)widest + GAP;
        used += widest + GAP;
    }
    if (width > 0)
        table->name_width = MAX(width, used + MIN_NAME_WIDTH) - used;
}

static const char *style(const struct table *table, enum style wanted)
{
    return terminal_style(table->terminal, wanted);
}

/* The eye should go to the few rows that matter. */
static enum style style_of(const struct top *top, const struct top_row *row, enum column column)
{
    if (column >= CUM_SHARE || row->flat == 0)
        return STYLE_DIM;
    if (row->flat < 0)
        return STYLE_GREEN;
    if (row->flat >= top->total / 5)
        return STYLE_RED;
    return row->flat >= top->total / 20 ? STYLE_YELLOW : STYLE_PLAIN;
}

static void print_rows(const struct table *table)
{
    for (size_t i = 0; i < table->n_rows; i++) {
        const struct top_row *const row = &table->top->rows.items[i];
        for (enum column column = 0; column < table->n_columns; column++)
            fprintf(table->out, "%s%*s%s", style(table, style_of(table->top, row, column)),
                    table->widths[column], cell(table->top, row, column).text,
                    style(table, STYLE_PLAIN));
        fprintf(table->out, "%*s", GAP, "");
        char *const shortened =
            table->name_width ? shorten_name(row->name, table->name_width) : NULL;
        text_print(table->out, shortened ? shortened : row->name);
        free(shortened);
        fputc('\n', table->out);
    }
}

static void print_heading(const struct table *table)
{
    const struct top *const top = table->top;
    FILE *const out = table->out;

    fputs(style(table, STYLE_BOLD), out);
    text_print(out, top->type);
    fprintf(out, ": %s%s", units_format(top->total, top->unit).text, style(table, STYLE_PLAIN));
    if (top->base_magnitude != 0) {
        fputs(" in the base", out);
    } else if (top->duration_ns > 0) {
        fprintf(out, " over %s", units_format(top->duration_ns, "nanoseconds").text);
        const double cpu_ns = (double)top->total * (double)units_time_scale(top->unit);
        const double cores = cpu_ns / (double)top->duration_ns;
        if (strcmp(top->type, "cpu") == 0 && cores >= 0.005)
            fprintf(out, " (%.2f cores)", cores);
    }
    if (top->n_profiles > 1)
        fprintf(out, ", from %zu profiles", top->n_profiles);
    fputs("\n\n", out);
}

static void print_titles(const struct table *table)
{
    fputs(style(table, STYLE_BOLD), table->out);
    for (enum column column = 0; column < table->n_columns; column++)
        fprintf(table->out, "%*s", table->widths[column], titles[column]);
    fprintf(table->out, "%*sfunction%s\n", GAP, "", style(table, STYLE_PLAIN));
}

static void print_rest(const struct table *table)
{
    const struct top *const top = table->top;
    int64_t rest = 0;
    for (size_t i = table->n_rows; i < top->rows.count; i++)
        rest += llabs(top->rows.items[i].flat);
    fprintf(table->out, "%s%*s%*sin %s more (-n 0 shows all)%s\n", style(table, STYLE_DIM),
            table->widths[FLAT_SHARE], units_percent(rest, top->total).text, GAP, "",
            units_format((int64_t)(top->rows.count - table->n_rows), "count").text,
            style(table, STYLE_PLAIN));
}

static void print_comments(const struct table *table)
{
    static const char lead[] = "note: ";
    const struct interner *const comments = &table->top->comments;
    const size_t count = comments->entries.count;

    for (uint32_t i = 0; i < MIN(count, MAX_COMMENTS); i++) {
        const char *const comment = interner_text(comments, i);
        const size_t size = text_head(comment, MAX_COMMENT_WIDTH);
        char brief[MAX_COMMENT_WIDTH * sizeof(uint32_t) + sizeof "..."];
        snprintf(brief, sizeof brief, "%.*s%s", (int)size, comment, comment[size] ? "..." : "");
        fprintf(table->out, "%s%s%s%s", i == 0 ? "\n" : "", style(table, STYLE_YELLOW), lead,
                style(table, STYLE_PLAIN));
        text_print_wrapped(table->out, brief, sizeof lead - 1, table->terminal.width);
    }
    if (count > MAX_COMMENTS)
        fprintf(table->out, "%sand %zu more\n", lead, count - MAX_COMMENTS);
}

void top_print_table(const struct top *top, size_t max_rows, FILE *out)
{
    struct table table = {.top = top,
                          .out = out,
                          .terminal = terminal_of(out),
                          .n_rows = rows_to_show(top, max_rows),
                          .n_columns = N_COLUMNS};
    lay_out(&table, table.terminal.width);
    print_heading(&table);
    if (table.n_rows > 0)
        print_titles(&table);
    else
        fputs("No function has a value of this sample type; --type picks another.\n", out);
    print_rows(&table);
    if (table.n_rows < top->rows.count)
        print_rest(&table);
    print_comments(&table);
}

void top_print_summary(const struct top *top, size_t max_rows, FILE *out)
{
    struct table table = {.top = top,
                          .out = out,
                          .terminal = terminal_of(out),
                          .n_rows = rows_to_show(top, max_rows),
                          .n_columns = FLAT + 1};
    while (table.n_rows > 0 && top->rows.items[table.n_rows - 1].flat == 0)
        table.n_rows--;
    lay_out(&table, table.terminal.width ? table.terminal.width : SUMMARY_WIDTH_IN_LOGS);
    print_rows(&table);
}

static json_t *rows_as_json(const struct top *top, size_t n_rows)
{
    json_t *const rows = json_array();
    for (size_t i = 0; i < n_rows; i++) {
        const struct top_row *const row = &top->rows.items[i];
        json_t *const object =
            json_pack("{s:o, s:I, s:I}", "name", report_json_text(row->name), "flat",
                      (json_int_t)row->flat, "cum", (json_int_t)row->cum);
        if (json_array_append_new(rows, object) != 0) {
            json_decref(rows);
            return NULL;
        }
    }
    return rows;
}

int top_print_json(const struct top *top, size_t max_rows, FILE *out, struct wick_error *err)
{
    json_t *const document =
        json_pack("{s:o, s:o, s:I, s:o}", "type", report_json_text(top->type), "unit",
                  report_json_text(top->unit), "total", (json_int_t)top->total, "rows",
                  rows_as_json(top, rows_to_show(top, max_rows)));
    return report_json_print(document, out, err);
}
