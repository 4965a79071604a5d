/* built_in.h: what has been linked into a program that bears on its heap profile. */
#ifndef WICK_SYMBOLS_BUILT_IN_H
#define WICK_SYMBOLS_BUILT_IN_H

#include "symbols/elf_file.h"

#define BUILT_IN_ALLOCATOR_FIX \
    "Link with `pkg-config --libs wick-wrap`, or in Rust put the allocator in wick::Allocator."

struct built_in {
    const char *allocator, *sanitizer; /* Static names, or NULL. */
    bool reports_heap; /* That allocator uses wick/heap.h, the archive or the crate. */
};

/* Reads every symbol and all constant data, so it is slow. */
struct built_in built_in_find(const struct elf_file *file);

#endif
