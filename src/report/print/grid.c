#include "report/print/grid.h"

#include "base/error.h"
#include "base/text.h"
#include "base/vec.h"
#include "report/json.h"

#include <stdio.h>
#include <sys/param.h>

#define DIGITS "0123456789"

static bool skip_one(const char **text, const char *choices)
{
    const bool is_there = **text && strchr(choices, **text);
    *text += is_there;
    return is_there;
}

static bool skip_digits(const char **text)
{
    const size_t count = strspn(*text, DIGITS);
    *text += count;
    return count > 0;
}

static bool is_number(const char *text)
{
    skip_one(&text, "+-");
    if (!skip_digits(&text) || (skip_one(&text, ".") && !skip_digits(&text)))
        return false;
    if (skip_one(&text, "eE")) {
        skip_one(&text, "+-");
        if (!skip_digits(&text))
            return false;
    }
    skip_one(&text, "%");
    return !*text;
}

/* Spreadsheets trim blanks first, and East Asian ones take the full-width signs too. */
static bool starts_formula(const char *text)
{
    static const char *const signs[] = {"=", "+", "-", "@", "\uff1d", "\uff0b", "\uff0d", "\uff20"};
    if (*text == '\t' || *text == '\r')
        return true;
    while (*text && (unsigned char)*text <= ' ')
        text++;
    for (size_t i = 0; i < ARRAY_COUNT(signs); i++)
        if (strncmp(text, signs[i], strlen(signs[i])) == 0)
            return !is_number(text);
    return false;
}

/* Quotes the cell if need be, by RFC 4180. What would start a formula gets an apostrophe before it,
 * unless the whole cell is a number or a percentage. */
static void csv_print_cell(FILE *out, const char *text)
{
    /* Some spreadsheets split at semicolons and tabs as well. */
    const bool is_quoted = !*text || strpbrk(text, ",\"\r\n;\t");
    if (is_quoted)
        putc('"', out);
    if (starts_formula(text))
        putc('\'', out);
    for (; *text; text++) {
        if (*text == '"')
            putc('"', out);
        putc(*text, out);
    }
    if (is_quoted)
        putc('"', out);
}

enum { GAP = 2 };

struct grid grid_start(FILE *out, enum grid_format format)
{
    return (struct grid){.out = out, .terminal = terminal_of(out), .format = format};
}

static bool has_column(const struct grid *grid, const char *name)
{
    vec_for_each (column, &grid->columns)
        if (strcmp(column->name, name) == 0)
            return true;
    return false;
}

void grid_add_column(struct grid *grid, const char *name)
{
    char *unique = strdup(name);
    for (size_t n = 1; unique && grid->format == GRID_JSON && has_column(grid, unique); n++) {
        free(unique);
        if (asprintf(&unique, "%s:%zu", name, n) < 0)
            unique = NULL;
    }
    if (unique &&
        vec_push(&grid->columns, ((struct grid_column){.name = unique, .width = text_width(name)})))
        return;
    free(unique);
    grid->has_failed = true;
}

static bool is_last(const struct grid *grid, size_t place)
{
    return place + 1 == grid->columns.count;
}

static void print_table_cell(struct grid *grid, size_t place, enum style style, const char *text)
{
    const struct grid_column *column = &grid->columns.items[place];
    const size_t padding = column->width - MIN(text_width(text), column->width);
    const bool is_right_aligned = column->has_number && !column->has_text;
    grid->owed_spaces += is_right_aligned ? padding : 0;
    if (*text) {
        fprintf(grid->out, "%*s", (int)grid->owed_spaces, "");
        grid->owed_spaces = 0;
        if (style != STYLE_PLAIN)
            fputs(terminal_style(grid->terminal, style), grid->out);
        text_print(grid->out, text);
        if (style != STYLE_PLAIN)
            fputs(terminal_style(grid->terminal, STYLE_PLAIN), grid->out);
    }
    grid->owed_spaces += GAP + (is_right_aligned ? 0 : padding);
    if (is_last(grid, place)) {
        putc('\n', grid->out);
        grid->owed_spaces = 0;
    }
}

static void print_csv_cell(struct grid *grid, size_t place, enum grid_type type, const char *text)
{
    char *const escaped = grid->terminal.width ? text_escape(text) : NULL;
    if (grid->terminal.width && !escaped)
        grid->has_failed = true;
    else if (type != GRID_NULL || grid->columns.count == 1) /* Readers skip an empty line. */
        csv_print_cell(grid->out, escaped ?: text);
    free(escaped);
    putc(is_last(grid, place) ? '\n' : ',', grid->out);
}

static void print_json_text(struct grid *grid, const char *text)
{
    grid->has_failed |= !report_json_write(report_json_text(text), grid->out);
}

static void print_json_cell(struct grid *grid, size_t place, enum grid_type type, const char *text)
{
    fputs(place > 0 ? "," : grid->n_cells > 0 ? ",\n{" : "{", grid->out);
    print_json_text(grid, grid->columns.items[place].name);
    putc(':', grid->out);
    if (type == GRID_TEXT)
        print_json_text(grid, text);
    else
        fputs(type == GRID_NULL ? "null" : text, grid->out);
    if (is_last(grid, place))
        putc('}', grid->out);
}

static void print_cell(struct grid *grid, size_t place, enum grid_type type, const char *text)
{
    if (grid->format == GRID_JSON)
        print_json_cell(grid, place, type, text);
    else if (grid->format == GRID_CSV)
        print_csv_cell(grid, place, type, text);
    else
        print_table_cell(grid, place, type == GRID_NULL ? STYLE_DIM : STYLE_PLAIN, text);
}

/* Prints the heading and the cells that waited for it, once. */
static void begin(struct grid *grid)
{
    if (grid->has_heading)
        return;
    grid->has_heading = true;
    if (grid->format == GRID_JSON)
        putc('[', grid->out);
    for (size_t i = 0; i < grid->columns.count; i++) {
        if (grid->format == GRID_TABLE)
            print_table_cell(grid, i, STYLE_BOLD, grid->columns.items[i].name);
        else if (grid->format == GRID_CSV)
            print_csv_cell(grid, i, GRID_TEXT, grid->columns.items[i].name);
    }
    for (size_t at = 0, place = 0; at < grid->held.count;) {
        const char *const text = &grid->held.items[at + 1];
        print_cell(grid, place, (enum grid_type)grid->held.items[at], text);
        place = is_last(grid, place) ? 0 : place + 1;
        at += strlen(text) + 2;
    }
    vec_free(&grid->held);
}

void grid_add_cell(struct grid *grid, enum grid_type type, const char *text)
{
    if (grid->has_failed)
        return;
    const size_t place = grid->n_cells % grid->columns.count;
    if (type == GRID_NULL)
        text = grid->format == GRID_TABLE ? "NULL" : "";
    if (grid->format == GRID_TABLE && grid->n_cells < GRID_MEASURED_ROWS * grid->columns.count) {
        struct grid_column *const column = &grid->columns.items[place];
        const size_t width = text_width(text);
        column->width = MAX(column->width, width);
        column->has_number |= type == GRID_NUMBER;
        column->has_text |= type == GRID_TEXT;
        grid->has_failed =
            !vec_push(&grid->held, (char)type) || !vec_append(&grid->held, text, strlen(text) + 1);
    } else {
        begin(grid);
        print_cell(grid, place, type, text);
    }
    grid->n_cells++;
}

static void release(struct grid *grid)
{
    vec_for_each (column, &grid->columns)
        free(column->name);
    vec_free(&grid->columns);
    vec_free(&grid->held);
}

int grid_finish(struct grid *grid, struct wick_error *err)
{
    if (!grid->has_failed)
        begin(grid);
    if (!grid->has_failed && grid->format == GRID_JSON)
        fputs("]\n", grid->out);
    release(grid);
    return grid->has_failed ? wick_fail_memory(err) : WICK_OK;
}

void grid_abandon(struct grid *grid)
{
    if (grid->has_heading && grid->format == GRID_JSON)
        putc('\n', grid->out);
    release(grid);
}
