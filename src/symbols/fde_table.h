/* fde_table.h: where functions begin and end, by their entries (FDEs) in .eh_frame. */
#ifndef WICK_SYMBOLS_FDE_TABLE_H
#define WICK_SYMBOLS_FDE_TABLE_H

#include "symbols/elf_file.h"
#include "symbols/range_index.h"
#include "unwind/fde.h"

/* Set `file` and zero the rest. The table is read on first use. */
struct fde_table {
    const struct elf_file *file;
    bool loaded;
    struct unwind_module
        index; /* The linker's, in .eh_frame_hdr. Has no tables if there is none, */
    struct range_index scanned; /* as in some static programs. */
    uint64_t last_cie;          /* Most FDEs share one CIE, so its fields are kept. */
    struct fde fde;
};

/* The function with the greatest start at or before `address`, which may also end before it.
 * Empty, at 0, if there is none. */
struct range fde_table_before(struct fde_table *table, uint64_t address);

/* Fills `scanned` from all of .eh_frame, with each entry's offset for its value. Returns that
 * section's contents, or NULL. */
const Elf_Data *fde_table_scan(struct fde_table *table);

void fde_table_free(struct fde_table *table);

#endif
