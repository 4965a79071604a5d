/* secret.h: tokens and passwords. They come from files or variables, never from arguments, which
 * every user can read. No message quotes one. */
#ifndef WICK_BASE_SECRET_H
#define WICK_BASE_SECRET_H

#include <stdbool.h>
#include <wick/error.h>

enum { SECRET_MAX_BYTES = 16384 };

/* Reads the file at `path` or, if that is NULL, the environment's `variable`, which may be NULL
 * too. White space at either end is dropped. What remains must be one line with no control
 * character, so that it is safe in a header, and not empty. `*secret` is NULL if there is no path
 * and the variable is not set. */
int secret_read(const char *path, const char *variable, char **secret, struct wick_error *err);

/* The time taken depends on the length of `offered` alone. */
bool secret_matches(const char *secret, const char *offered);

/* Wipes it first. Takes NULL. */
void secret_free(char *secret);

#endif
