/* shorten.h: fits a function's name into a column, giving up what tells least first. */
#ifndef WICK_REPORT_PRINT_SHORTEN_H
#define WICK_REPORT_PRINT_SHORTEN_H

#include <stddef.h>

/* Returns the name to free, escaped for a terminal and at most `width` columns wide, or NULL if
 * memory ran out. `width` is at least 8. Until the name fits, it loses: Rust's hash; nested
 * template arguments; parameter lists; all template arguments; its outer scopes; its middle. */
char *shorten_name(const char *name, size_t width);

/* The same for a name in a sentence. */
struct short_name {
    char text[4 * 80 + 1];
};
struct short_name shorten_for_sentence(const char *name);

#endif
