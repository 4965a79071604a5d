/* pattern.h: regular expressions over names, with a bound on the work of each match. */
#ifndef WICK_PROFILE_FILTER_PATTERN_H
#define WICK_PROFILE_FILTER_PATTERN_H

#include <stdbool.h>
#include <stddef.h>
#include <wick/error.h>

struct pattern;

/* Compiles a pattern that must match the whole of a name. */
int pattern_compile(const char *expression, struct pattern **pattern, struct wick_error *err);

/* Compiles a pattern that may be found anywhere in a name. */
int pattern_compile_search(const char *expression, struct pattern **pattern,
                           struct wick_error *err);

/* Fails with WICK_ERR_LIMIT if the pattern backtracks without end. One thread at a time. */
int pattern_match(struct pattern *pattern, const char *name, size_t size, bool *matches,
                  struct wick_error *err);

/* The same for the first `size_of(text)` bytes of a profile's string. Each is tried once, however
 * many entries share it. */
int pattern_match_string(struct pattern *pattern, const char *text, size_t (*size_of)(const char *),
                         bool *matches, struct wick_error *err);

void pattern_free(struct pattern *pattern);

#endif
