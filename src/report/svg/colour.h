/* colour.h: the colours of frames, as 0xRRGGBB. They are web/colour.js's light ones. */
#ifndef WICK_REPORT_SVG_COLOUR_H
#define WICK_REPORT_SVG_COLOUR_H

#include <stdbool.h>
#include <stddef.h>

/* Whether it stands for something other than a function, as "[truncated]" does. */
bool flame_is_special(const char *name);

unsigned flame_neutral_colour(void);

/* Modules are ranked from 0, the most prominent first. */
unsigned flame_module_colour(size_t rank);
unsigned flame_function_colour(const char *name, size_t module_rank);

/* `change` is (after - before) / (after + before). */
unsigned flame_change_colour(double change);

#endif
