/* terminal.h: how wide a stream is, and whether it takes colour. */
#ifndef WICK_BASE_TERMINAL_H
#define WICK_BASE_TERMINAL_H

#include <stdbool.h>
#include <stdio.h>

struct terminal {
    size_t width;    /* In columns. 0 if the stream is not a terminal. */
    bool has_colour; /* Never with NO_COLOR set, or TERM=dumb. */
};

enum style { STYLE_PLAIN, STYLE_BOLD, STYLE_DIM, STYLE_RED, STYLE_YELLOW, STYLE_GREEN };

struct terminal terminal_of(FILE *stream);

/* What to print to start a style, or with STYLE_PLAIN to end it. "" if there is no colour. */
const char *terminal_style(struct terminal terminal, enum style style);

#endif
