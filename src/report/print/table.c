#include "report/print/table.h"

#include "base/error.h"
#include "base/text.h"
#include "report/print/shorten.h"

#include <ctype.h>
#include <stdarg.h>
#include <sys/param.h>

enum { GAP = 2, MIN_NAME_WIDTH = 20, PIPED_NAME_WIDTH = 120 };

struct table table_start(FILE *out)
{
    const struct terminal terminal = terminal_of(out);
    return (struct table){.out = out, .terminal = terminal, .width = terminal.width};
}

struct table table_start_for_functions(FILE *out)
{
    struct table table = table_start(out);
    const char *const columns = table.width ? NULL : getenv("COLUMNS");
    if (columns && isdigit((unsigned char)*columns))
        table.width = MIN(strtoul(columns, NULL, 10), UINT16_MAX);
    else
        table.name_width = PIPED_NAME_WIDTH;
    return table;
}

static void add(struct table *table, struct table_item item, const char *lead, const char *text)
{
    item.lead = interner_add_text(&table->texts, lead);
    item.text = interner_add_text(&table->texts, text);
    if (item.lead == INTERNER_NONE || item.text == INTERNER_NONE || !vec_push(&table->items, item))
        table->has_failed = true;
}

static void add_cell(struct table *table, enum style style, const char *text, size_t gap)
{
    if (table->n_cells == TABLE_MAX_CELLS)
        return;
    size_t *const widest = &table->cell_widths[table->n_cells++];
    const size_t width = gap + text_width(text);
    *widest = MAX(*widest, width);
    add(table, (struct table_item){.role = TABLE_CELL, .style = style}, "", text);
}

void table_cell(struct table *table, enum style style, const char *text)
{
    add_cell(table, style, text, GAP);
}

void table_close_cell(struct table *table, enum style style, const char *text)
{
    add_cell(table, style, text, 1);
}

void table_name(struct table *table, enum style style, const char *lead, const char *name)
{
    table->n_cells = 0;
    add(table, (struct table_item){.role = TABLE_NAME, .style = style}, lead, name);
}

void table_line(struct table *table, enum style style, const char *format, ...)
{
    char *text;
    va_list args;
    va_start(args, format);
    const bool is_made = vasprintf(&text, format, args) >= 0;
    va_end(args);
    if (!is_made) {
        table->has_failed = true;
        return;
    }
    add(table, (struct table_item){.role = TABLE_LINE, .style = style}, "", text);
    free(text);
}

static void print_styled(const struct table *table, enum style style, const char *text)
{
    const bool is_styled = style != STYLE_PLAIN && *text;
    fputs(is_styled ? terminal_style(table->terminal, style) : "", table->out);
    text_print(table->out, text);
    fputs(is_styled ? terminal_style(table->terminal, STYLE_PLAIN) : "", table->out);
}

/* `used` columns of the line are filled already. */
static void print_name(const struct table *table, const struct table_item *item, size_t used)
{
    const char *const lead = interner_text(&table->texts, item->lead);
    const char *const name = interner_text(&table->texts, item->text);
    used += GAP + text_width(lead);
    const size_t room =
        table->width ? MAX(table->width, used + MIN_NAME_WIDTH) - used : table->name_width;
    char *const shortened = room ? shorten_name(name, room) : NULL;

    fprintf(table->out, "%*s", *lead || *name ? GAP : 0, "");
    print_styled(table, STYLE_DIM, lead);
    print_styled(table, item->style, shortened ? shortened : name);
    fputc('\n', table->out);
    free(shortened);
}

static void print_line(const struct table *table, const struct table_item *item)
{
    const bool is_styled = item->style != STYLE_PLAIN;
    fputs(is_styled ? terminal_style(table->terminal, item->style) : "", table->out);
    text_print_wrapped(table->out, interner_text(&table->texts, item->text), 0, table->width);
    fputs(is_styled ? terminal_style(table->terminal, STYLE_PLAIN) : "", table->out);
}

static void print_items(const struct table *table)
{
    size_t column = 0;
    size_t used = 0;
    vec_for_each (item, &table->items) {
        if (item->role == TABLE_CELL) {
            const char *const text = interner_text(&table->texts, item->text);
            const size_t width = table->cell_widths[column++];
            fprintf(table->out, "%*s", (int)(width - text_width(text)), "");
            print_styled(table, item->style, text);
            used += width;
        } else if (item->role == TABLE_NAME) {
            print_name(table, item, used);
            column = used = 0;
        } else {
            print_line(table, item);
        }
    }
}

int table_finish(struct table *table, struct wick_error *err)
{
    if (!table->has_failed)
        print_items(table);
    vec_free(&table->items);
    interner_free(&table->texts);
    return table->has_failed ? wick_fail_memory(err) : WICK_OK;
}

enum style table_heat(int64_t value, int64_t total)
{
    if (value <= 0)
        return value == 0 ? STYLE_DIM : STYLE_GREEN;
    const double share = (double)value / (double)MAX(total, 1);
    return share >= 0.2 ? STYLE_RED : share >= 0.05 ? STYLE_YELLOW : STYLE_PLAIN;
}
