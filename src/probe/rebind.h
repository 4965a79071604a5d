/* rebind.h: has other functions stand for one library's, by writing to the loader's tables. */
#ifndef WICK_PROBE_REBIND_H
#define WICK_PROBE_REBIND_H

#include <link.h>
#include <stdbool.h>

struct rebinding {
    const char *name;
    void *hook;
    void **real; /* Gets the library's function. Must be NULL before. */
};

/* Whose references to change, of those that are bound already. */
enum rebind_scope {
    REBIND_NOBODY,
    REBIND_PROCESS,   /* Only for the constructor: no other thread may be loading. */
    REBIND_NAMESPACE, /* The library's, which dlmopen has just made. */
};

/* For each name that the library defines, changes its symbol, which serves every later look-up, and
 * the references. Returns false if a page could not be written. */
bool rebind(const struct link_map *library, const struct rebinding *rebindings, size_t count,
            enum rebind_scope scope);

#endif
