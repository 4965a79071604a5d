/* json.h: what every report's JSON form needs beyond Jansson. */
#ifndef WICK_REPORT_JSON_H
#define WICK_REPORT_JSON_H

#include <jansson.h>
#include <stdbool.h>
#include <wick/error.h>

/* A string from a profile, which need not be UTF-8. NULL if memory ran out. */
json_t *report_json_text(const char *text);

/* Takes over `item` and returns `array`. If either is NULL or memory runs out, releases both and
 * returns NULL. */
json_t *report_json_append(json_t *array, json_t *item);

/* Prints a document as one line of printable ASCII, and releases it. NULL counts as a document for
 * which memory ran out. Whether the stream took it shows when the stream is flushed. */
int report_json_print(json_t *document, FILE *out, struct wick_error *err);

/* The same for any value, with no line end. Returns false if memory ran out. */
bool report_json_write(json_t *value, FILE *out);

#endif
