/* elf_symbols.h: finds the raw symbol tables of an ELF file. */
#ifndef WICK_SYMBOLS_ELF_SYMBOLS_H
#define WICK_SYMBOLS_ELF_SYMBOLS_H

#include "symbols/elf_file.h"

/* Whatever is absent is NULL. It all lasts until the file is closed. */
struct elf_symbols {
    const struct elf_file *file;
    Elf_Data *symbols;
    const Elf_Data *strings;
    Elf_Data *versions;
};

struct elf_symbols elf_symbols_symtab(const struct elf_file *file);

/* Found as the loader finds them, so the file needs no section headers. */
struct elf_symbols elf_symbols_dynamic(const struct elf_file *file);

/* The smallest data symbol that holds `address`, with the offset into it; or NULL. */
const char *elf_symbols_variable(const struct elf_symbols *table, uint64_t address,
                                 uint64_t *offset);

/* Opens the xz-compressed ELF file in .gnu_debugdata, which holds a stripped file's local symbols.
 * Returns its image, to be freed after `inner` is closed; or NULL. */
void *elf_symbols_open_debugdata(const struct elf_file *file, struct elf_file *inner);

#endif
