/* fde_table.h: where functions begin and end, by their entries (FDEs) in .eh_frame. */
#ifndef WICK_SYMBOLS_FDE_TABLE_H
#define WICK_SYMBOLS_FDE_TABLE_H

#include "symbols/elf_file.h"
#include "symbols/range_index.h"

/* Set `file` and zero the rest. The table is read on first use. */
struct fde_table {
    const struct elf_file *file;
    bool loaded;
    uint64_t header_address;
    const Elf_Data *rows;       /* The linker's sorted table, from .eh_frame_hdr. */
    struct range_index scanned; /* Where there is none, as in some static programs. */
    uint64_t last_cie;          /* Most FDEs share one CIE, so its encoding is kept. */
    uint8_t last_encoding;
};

/* The function with the greatest start at or before `address`, which may also end before it.
 * Empty, at 0, if there is none. */
struct range fde_table_before(struct fde_table *table, uint64_t address);

void fde_table_free(struct fde_table *table);

#endif
