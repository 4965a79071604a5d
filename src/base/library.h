/* library.h: loads a large shared library on first use, so that whoever does not need it never pays
 * for it and all that it depends on. */
#ifndef WICK_BASE_LIBRARY_H
#define WICK_BASE_LIBRARY_H

#include <stddef.h>
#include <wick/error.h>

struct library_function {
    const char *name;
    void *pointer; /* The address of a function pointer, to be filled in. */
};

/* Loads the first of `sonames`, which end with NULL, that can be found. The error names the Debian
 * `package` to install. */
int library_load(const char *const *sonames, const char *package,
                 const struct library_function *functions, size_t count, struct wick_error *err);

#endif
