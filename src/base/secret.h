/* secret.h: tokens and passwords. They come from files or variables, never from arguments, which
 * every user can read. No message quotes one. */
#ifndef WICK_BASE_SECRET_H
#define WICK_BASE_SECRET_H

#include <stdbool.h>
#include <wick/error.h>

enum { SECRET_MAX_BYTES = 16384, SECRET_MAX_LINES_BYTES = 65536 };

enum secret_form {
    /* White space at either end is dropped. What remains must be one line with no control
     * character, so that it is safe in a header, and not empty. */
    SECRET_ONE_LINE,
    SECRET_LINES, /* Any text. */
};

struct secret {
    char *text;       /* NULL if none was given. */
    const char *file; /* NULL unless it came from one. */
    enum secret_form form;
};

/* Reads the file at `path`, which must outlive the secret, or if that is NULL, the environment's
 * `variable`, which may be NULL too. */
int secret_read(const char *path, const char *variable, enum secret_form form,
                struct secret *secret, struct wick_error *err);

/* Takes up what its file holds now. The old text stays if the file is gone or half written. */
int secret_refresh(struct secret *secret, struct wick_error *err);

/* Whether reading the file again is safe. A pipe would block, and a name for a descriptor means
 * another file in another process. */
bool secret_can_be_reread(const char *path);

/* The time taken depends on the length of `offered` alone. */
bool secret_matches(const char *secret, const char *offered);

/* Wipes it first. Takes NULL. */
void secret_free(char *secret);

#endif
