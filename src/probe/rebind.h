/* rebind.h: stands hooks in front of one library's functions, without exporting them.
 * For the constructor only: it writes to the loader's tables, so no other thread may be loading. */
#ifndef WICK_PROBE_REBIND_H
#define WICK_PROBE_REBIND_H

#include <link.h>
#include <stdbool.h>

struct rebinding {
    const char *name;
    void *hook;
    void **real; /* Gets the library's function. Must be NULL before. */
};

/* For each name that the library defines, changes its symbol, which serves every later look-up, and
 * the references that are bound already. The library's calls to its own C functions are bound to
 * itself, so that no call passes two hooks. Returns false if a page could not be written. */
bool rebind(const struct link_map *library, const struct rebinding *rebindings, size_t count);

#endif
