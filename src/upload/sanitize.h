/* sanitize.h: fits text to a service's limits. */
#ifndef WICK_UPLOAD_SANITIZE_H
#define WICK_UPLOAD_SANITIZE_H

#include <stddef.h>

/* Copies the whole characters that fit, with U+FFFD for each stray byte. Returns `out`. */
char *sanitize_text(char *out, size_t capacity, const char *text);

/* Makes it match [A-Za-z_][A-Za-z0-9_]*, without the "__" that starts a reserved name. */
char *sanitize_identifier(char *out, size_t capacity, const char *text);

#endif
