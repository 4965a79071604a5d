/* kernel_symbols.h: the names of the kernel's functions, from /proc/kallsyms. */
#ifndef WICK_PROC_KERNEL_SYMBOLS_H
#define WICK_PROC_KERNEL_SYMBOLS_H

#include "base/vec.h"

#include <stdint.h>
#include <wick/error.h>

struct kernel_symbol {
    uint64_t address;
    size_t name; /* Its place in `names`. */
};

/* A zeroed one is empty. */
struct kernel_symbols {
    VEC(struct kernel_symbol) sorted;
    VEC(char) names;
};

/* It takes a tenth of a second. Fails if the addresses are hidden, and says how to show them. */
int kernel_symbols_read(struct kernel_symbols *symbols, struct wick_error *err);
void kernel_symbols_free(struct kernel_symbols *symbols);

/* NULL if no function holds the address. */
const char *kernel_symbols_find(const struct kernel_symbols *symbols, uint64_t address);

#endif
