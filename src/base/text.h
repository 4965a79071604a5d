/* text.h: makes text from anywhere safe to show on a terminal.
 *
 * Control characters and stray bytes become \xNN, and the characters that reorder or break a line
 * become \uNNNN. */
#ifndef WICK_BASE_TEXT_H
#define WICK_BASE_TEXT_H

#include <stdbool.h>
#include <stdio.h>
#include <string.h>

static inline bool text_starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

/* Cuts white space from both ends, in place. Returns the new start. */
char *text_trim(char *text);

/* An escaped copy to free. NULL if memory ran out. */
char *text_escape(const char *text);

/* A file's name as one word that a shell and then a command take for that: a copy to free, or NULL
 * if memory ran out. */
char *text_shell_word(const char *name);

/* Prints the text, escaped. */
void text_print(FILE *out, const char *text);

/* Prints the text escaped, breaking lines between words to fit `width`, and ends the line. The
 * caller has already filled `indent` columns of the first line; the others start with as many
 * spaces. A width of 0 has no limit. */
void text_print_wrapped(FILE *out, const char *text, size_t indent, size_t width);

/* The columns that the text fills once escaped. It goes by `wcwidth`. */
size_t text_width(const char *text);

/* The size in bytes of the longest start of the text that fits `width`. */
size_t text_head(const char *text, size_t width);

/* The longest end of the text that fits `width`. */
const char *text_tail(const char *text, size_t width);

#endif
