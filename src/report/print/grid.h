/* grid.h: prints rows of typed cells under named columns, as a table, CSV or JSON.
 *
 * Rows are printed as they come, so memory does not grow with their number. A table waits for its
 * first GRID_MEASURED_ROWS, to learn the widths. Running out of memory is sticky, and `grid_finish`
 * reports it. */
#ifndef WICK_REPORT_PRINT_GRID_H
#define WICK_REPORT_PRINT_GRID_H

#include "base/terminal.h"
#include "base/vec.h"

#include <wick/error.h>

enum { GRID_MEASURED_ROWS = 10000 };

enum grid_format { GRID_TABLE, GRID_CSV, GRID_JSON };
enum grid_type { GRID_NULL, GRID_NUMBER, GRID_TEXT };

struct grid_column {
    char *name;
    size_t width;
    bool has_number, has_text;
};

struct grid {
    FILE *out;
    struct terminal terminal;
    enum grid_format format;
    VEC(struct grid_column) columns;
    VEC(char) held; /* A table's first cells: each is its type, its text and a NUL. */
    size_t n_cells;
    size_t owed_spaces; /* Printed only if something follows on the line. */
    bool has_heading, has_failed;
};

struct grid grid_start(FILE *out, enum grid_format format);

/* Add every column, at least one, before the first cell. In JSON, a repeated name gets ":1". */
void grid_add_column(struct grid *grid, const char *name);

/* Adds the next cell, row by row. A number's text is as JSON would have it. */
void grid_add_cell(struct grid *grid, enum grid_type type, const char *text);

/* Prints the rest and frees the grid. */
int grid_finish(struct grid *grid, struct wick_error *err);

/* Frees the grid after a failure. JSON stays unclosed, so that nobody takes it for the whole. */
void grid_abandon(struct grid *grid);

#endif
