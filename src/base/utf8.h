/* utf8.h: checks and repairs NUL-terminated UTF-8. */
#ifndef WICK_BASE_UTF8_H
#define WICK_BASE_UTF8_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define UTF8_BOM "\xef\xbb\xbf"

/* Returns the length of the character at `text`, or 0 if no valid one starts there. */
size_t utf8_decode(const char *text, uint32_t *code_point);

bool utf8_is_valid(const char *text);

/* A copy to free, with U+FFFD for each stray byte. NULL if memory ran out. */
char *utf8_repair(const char *text);

#endif
