/* fde.h: the one parser of .eh_frame and its index. Reads only `module->tables`. Signal-safe. */
#ifndef WICK_UNWIND_FDE_H
#define WICK_UNWIND_FDE_H

#include "unwind/cursor.h"
#include "unwind/unwind.h"

/* A frame description entry, joined with its common information entry (CIE). */
struct fde {
    uint64_t start, end; /* The run-time addresses of the code it covers. */
    struct cursor common_program, program;
    uint64_t code_factor, data_factor;
    uint64_t return_column;
    uint8_t address_encoding;
    bool has_augmentation_data;
    bool is_signal_frame;
};

/* Returns false if no well-formed entry covers `address`. */
bool fde_find(const struct unwind_module *module, uint64_t address, struct fde *fde);

/* The steps of that, for a reader that holds only a piece of the tables at a time. */

/* Where the index says that .eh_frame starts, or 0. */
uint64_t fde_section_address(const struct unwind_module *module);

/* Gives the address of the last entry in the index that starts at or before `address`. */
bool fde_search(const struct unwind_module *module, uint64_t address, uint64_t *entry);

/* The body of the length-prefixed record at `address`. */
struct cursor fde_record(const struct unwind_module *module, uint64_t address);

/* Moves past a record's first field, and gives the address of its CIE. 0 if it is no entry. */
uint64_t fde_read_cie_address(const struct unwind_module *module, struct cursor *record);

/* These fill in the CIE's fields, and then the rest. */
bool fde_read_cie(struct cursor cie, bool is_32_bit, struct fde *fde);
bool fde_read_entry(const struct unwind_module *module, struct cursor entry, struct fde *fde);

/* Reads a DW_EH_PE-encoded address from a cursor into the module's tables. */
uint64_t fde_read_address(const struct unwind_module *module, struct cursor *cursor,
                          uint8_t encoding);

#endif
