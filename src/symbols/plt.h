/* plt.h: the function that a PLT stub leads to.
 *
 * Linkers lay stubs out in many ways, so a stub is decoded rather than counted: it jumps through a
 * GOT slot, and that slot's relocation names the function. */
#ifndef WICK_SYMBOLS_PLT_H
#define WICK_SYMBOLS_PLT_H

#include "symbols/symbol_index.h"

/* Set `dynamic` and zero the rest. Relocations are read on first use. */
struct plt {
    struct elf_symbols dynamic;
    bool loaded;
    Elf_Data *jump_relocations;
    Elf_Data *data_relocations;
};

/* Returns NULL if `address` is not in a stub. `index` names indirect functions. */
const char *plt_target(struct plt *plt, const struct symbol_index *index, uint64_t address);

#endif
