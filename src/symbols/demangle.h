/* demangle.h: from a symbol to the name that a person would call its function. */
#ifndef WICK_SYMBOLS_DEMANGLE_H
#define WICK_SYMBOLS_DEMANGLE_H

#include <stdbool.h>
#include <stddef.h>

/* A symbol past a limit stays mangled. */
enum {
    DEMANGLE_MAX_SYMBOL_BYTES = 4096,
    DEMANGLE_MAX_NAME_BYTES = 64 << 10,
    DEMANGLE_MAX_CPU_MS = 50,
    DEMANGLE_MAX_TIMEOUTS = 8, /* After which a demangler stops trying. */
};

/* Zero one for each file. */
struct demangler {
    unsigned timeouts;
};

/* Whether the symbol starts as those of C++ and Rust do. */
bool is_mangled(const char *symbol);

/* The length of a symbol without "@VERSION" and the suffixes of a compiler's clones. */
size_t symbol_stem_length(const char *symbol);

/* Drops "@VERSION" and the suffixes of a compiler's clones (.cold, .part.0, .llvm.123), and
 * demangles C++ (with parameters) and Rust (without hashes). Other names come back as they are.
 * The caller frees the result, which is NULL only if memory ran out.
 * Needs up to 2 MiB of stack, and borrows SIGVTALRM until it returns. */
char *demangle(struct demangler *demangler, const char *symbol);

#endif
