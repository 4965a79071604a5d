/* machine.h: runs aarch64 instructions for their effect on sp, fp and the link register alone, in
 * terms of the values that those had at the start. */
#ifndef WICK_UNWIND_AARCH64_MACHINE_H
#define WICK_UNWIND_AARCH64_MACHINE_H

#include "unwind/rule.h"

/* root + offset, or the word at that address. All zero if unknown. */
struct symbol {
    uint8_t root; /* A register's number. */
    bool is_loaded;
    int32_t offset;
};

enum { MACHINE_MAX_STORES = 8 };

struct machine {
    struct symbol fp, link, sp;
    uint32_t constant_register; /* The last one given a small constant, or UNWIND_SP for none. */
    uint32_t constant;
    size_t n_stores; /* Of fp and the link register. Above the maximum, loads give unknowns. */
    struct {
        struct symbol address, value;
    } stores[MACHINE_MAX_STORES];
};

void machine_start(struct machine *machine, bool link_is_live);

/* Ignores branches. */
void machine_execute(struct machine *machine, uint32_t word);

struct symbol machine_load(const struct machine *machine, struct symbol address);

struct symbol symbol_plus(struct symbol symbol, int64_t amount);

#endif
