/* symbol_index.h: the function at an address, by a file's symbol tables. Names are as the tables
 * have them, with any "@VERSION", and last as long as their files. A zeroed index is empty. */
#ifndef WICK_SYMBOLS_SYMBOL_INDEX_H
#define WICK_SYMBOLS_SYMBOL_INDEX_H

#include "base/hash_index.h"
#include "symbols/elf_symbols.h"
#include "symbols/fde_table.h"

struct symbol {
    const char *name;
    uint8_t type;    /* STT_FUNC, STT_GNU_IFUNC or STT_NOTYPE. */
    uint8_t binding; /* STB_ */
    bool obsolete;   /* Its version is not the default one. */
};

struct symbol_index {
    VEC(struct symbol) symbols;
    struct range_index sized;
    struct range_index unsized; /* One byte each. */
    struct hash_index internal; /* Positions in `sized` of names like __libc_malloc. */
    bool has_locals;            /* So no unlisted function hides between two symbols. */
};

/* Add each table, then sort. These return false if memory ran out. */
bool symbol_index_add(struct symbol_index *index, const struct elf_symbols *table);
bool symbol_index_sort(struct symbol_index *index);
void symbol_index_free(struct symbol_index *index);

/* Gives a nameless function the name of the symbols that are a plain jump to it, as the vDSO's
 * are. Call it on a sorted index. Returns false if memory ran out. */
bool symbol_index_follow_jumps(struct symbol_index *index, struct fde_table *fdes);

/* The innermost symbol whose size covers `address`, or NULL. Among aliases that are otherwise
 * equal, `hint` (which may be NULL) wins. */
const char *symbol_index_sized(const struct symbol_index *index, uint64_t address,
                               const char *hint);

/* A symbol without a size that can be shown to reach `address`, or NULL. */
const char *symbol_index_unsized(const struct symbol_index *index, uint64_t address,
                                 struct fde_table *fdes);

/* The best alias of the one function with this internal name (malloc for __libc_malloc), or NULL.
 */
const char *symbol_index_public_name(const struct symbol_index *index, const char *name,
                                     size_t length);

/* The indirect function whose resolver starts at `address`, or NULL. */
const char *symbol_index_ifunc(const struct symbol_index *index, uint64_t address);

#endif
