/* fde.h: finds the .eh_frame entry that covers an address. Reads only `module->tables`. */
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

/* Reads a DW_EH_PE-encoded address from a cursor into the module's tables. */
uint64_t fde_read_address(const struct unwind_module *module, struct cursor *cursor,
                          uint8_t encoding);

#endif
