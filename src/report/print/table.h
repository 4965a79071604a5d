/* table.h: prints reports for people: aligned, fitted to the terminal, coloured if it takes colour,
 * and with every text escaped.
 *
 * A row is some right-aligned cells and then a name, which is shortened to the room that is left.
 *
 *     struct table table = table_start(stdout);
 *     table_cell(&table, STYLE_BOLD, "flat");
 *     table_name(&table, STYLE_BOLD, "", "function");
 *     table_cell(&table, STYLE_PLAIN, units_format(flat, unit).text);
 *     table_name(&table, STYLE_PLAIN, "", name);
 *     status = table_finish(&table, err);
 *
 * Running out of memory is sticky, and `table_finish` reports it. */
#ifndef WICK_REPORT_PRINT_TABLE_H
#define WICK_REPORT_PRINT_TABLE_H

#include "base/interner.h"
#include "base/terminal.h"

#include <wick/error.h>

enum { TABLE_MAX_CELLS = 8 };

struct table_item {
    enum { TABLE_CELL, TABLE_NAME, TABLE_LINE } role;
    enum style style;
    uint32_t lead, text; /* In `texts`. */
};

struct table {
    FILE *out;
    struct terminal terminal;
    size_t width;      /* The terminal's unless changed. 0 has no limit. */
    size_t name_width; /* The most for a name while `width` is 0, or 0. */

    VEC(struct table_item) items;
    struct interner texts;
    size_t cell_widths[TABLE_MAX_CELLS];
    size_t n_cells; /* In the row being added. */
    bool has_failed;
};

struct table table_start(FILE *out);

/* The same for names that may run to pages. Off a terminal, it fits the table to COLUMNS if that is
 * set, where 0 is no limit, and otherwise shortens only very long names. */
struct table table_start_for_functions(FILE *out);

/* Texts are copied. */
void table_cell(struct table *table, enum style style, const char *text);
/* One that belongs with the cell before, and stands closer to it. */
void table_close_cell(struct table *table, enum style style, const char *text);

/* Ends the row. `lead`, such as an indent or a line number, goes dim before the name. */
void table_name(struct table *table, enum style style, const char *lead, const char *name);

/* A line between rows that has no part in the columns. It is wrapped to fit; "" is a blank one. */
void table_line(struct table *table, enum style style, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Prints the table and frees it. */
int table_finish(struct table *table, struct wick_error *err);

/* Draws the eye to the few costs that matter: red from 20%, yellow from 5%, green for a saving,
 * dim for nothing. */
enum style table_heat(int64_t value, int64_t total);

#endif
