/* slice.h: pieces of text that are not NUL-terminated, and scanning them.
 *
 * Each `take_` function skips blanks, then takes its item off the front of the slice. If the item
 * is not there, it returns false and leaves the slice as it was. */
#ifndef WICK_FORMATS_SLICE_H
#define WICK_FORMATS_SLICE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

struct slice {
    const char *at;
    const char *end;
};

static inline bool is_blank(char c)
{
    return c == ' ' || c == '\t';
}

static inline bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static inline struct slice slice_of(const char *text)
{
    return (struct slice){text, text + strlen(text)};
}

static inline size_t slice_size(struct slice slice)
{
    return (size_t)(slice.end - slice.at);
}

static inline bool slice_is_empty(struct slice slice)
{
    return slice.at == slice.end;
}

static inline bool slice_starts_with(struct slice slice, char c)
{
    return slice.at < slice.end && *slice.at == c;
}

static inline bool slice_ends_with(struct slice slice, char c)
{
    return slice.at < slice.end && slice.end[-1] == c;
}

static inline bool slice_equals(struct slice a, struct slice b)
{
    return slice_size(a) == slice_size(b) &&
           (slice_is_empty(a) || memcmp(a.at, b.at, slice_size(a)) == 0);
}

/* Each gives NULL if there is none. */
static inline const char *slice_find(struct slice slice, char c)
{
    return slice_is_empty(slice) ? NULL : memchr(slice.at, c, slice_size(slice));
}

static inline const char *slice_find_last(struct slice slice, char c)
{
    return slice_is_empty(slice) ? NULL : memrchr(slice.at, c, slice_size(slice));
}

static inline const char *slice_search(struct slice slice, const char *text)
{
    return slice_is_empty(slice) ? NULL : memmem(slice.at, slice_size(slice), text, strlen(text));
}

static inline struct slice slice_trim(struct slice slice)
{
    while (slice.at < slice.end && is_blank(*slice.at))
        slice.at++;
    while (slice.at < slice.end && is_blank(slice.end[-1]))
        slice.end--;
    return slice;
}

/* Takes up to the next line feed, and trims the line. Returns false at the end of the text. */
static inline bool slice_next_line(struct slice *text, struct slice *line)
{
    if (slice_is_empty(*text))
        return false;
    const char *const feed = slice_find(*text, '\n');
    *line = slice_trim((struct slice){text->at, feed ? feed : text->end});
    text->at = feed ? feed + 1 : text->end;
    return true;
}

/* The first line that is not blank, or an empty slice. */
struct slice slice_first_line(struct slice text);

/* A space in `literal` stands for any number of blanks. */
bool take_literal(struct slice *slice, const char *literal);

/* Up to the next blank. */
bool take_word(struct slice *slice, struct slice *word);

/* A number too large for 64 bits gives UINT64_MAX. */
bool take_decimal(struct slice *slice, uint64_t *value);

/* Up to 16 digits, with or without "0x". */
bool take_hex(struct slice *slice, uint64_t *value);

/* Each `cut_` function takes its item off the end, if it is there. */

/* What follows the last blank; the rest is trimmed. */
bool cut_word(struct slice *slice, struct slice *word);

/* The "+0x1f" after a symbol. */
void cut_offset(struct slice *symbol);

/* The ":12" after a file's name. */
bool cut_line_number(struct slice *place, int64_t *line);

/* " (text)", in which brackets pair up; the rest is trimmed. */
bool cut_bracketed(struct slice *slice, struct slice *inside);

#endif
