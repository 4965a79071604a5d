/* csv.h: cells of RFC 4180 that a spreadsheet cannot take for formulas. */
#ifndef WICK_REPORT_PRINT_CSV_H
#define WICK_REPORT_PRINT_CSV_H

#include <stdio.h>

/* Quotes the cell if need be. What would start a formula gets an apostrophe before it, unless the
 * whole cell is a number or a percentage. */
void csv_print_cell(FILE *out, const char *text);

#endif
