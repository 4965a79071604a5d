/* machine.h: runs x86-64 instructions on symbols, to learn how code will tear its frame down.
 *
 * It follows only the moves by which code saves and restores registers. An overlooked write to any
 * other register is harmless: what was overwritten cannot be what the function hands back. */
#ifndef WICK_UNWIND_X86_64_MACHINE_H
#define WICK_UNWIND_X86_64_MACHINE_H

#include "unwind/x86_64/decode.h"

enum {
    MACHINE_RSP = 4,
    MACHINE_RBP = 5,
    MACHINE_REGISTERS = 16,
    MACHINE_MAX_LOADS = 2,
    MACHINE_MAX_STORES = 20,
};

/* root + offsets[0], then for each load, *that + the next offset. A root below MACHINE_REGISTERS is
 * that register's value at the start; each other one stands for some unknown number. */
struct symbol {
    uint16_t root, n_loads;
    uint32_t offsets[MACHINE_MAX_LOADS + 1];
};

struct machine {
    struct symbol registers[MACHINE_REGISTERS];
    struct {
        struct symbol address, value;
    } stores[MACHINE_MAX_STORES];
    uint16_t n_stores, n_roots;
};

void machine_start(struct machine *machine);

/* Applies an instruction's effect on data. A call counts as a whole, with its return. */
void machine_execute(struct machine *machine, const struct x86_instruction *instruction);

struct symbol machine_pop(struct machine *machine);

/* Whether the two differ by a constant, and if so `left - right`. */
bool symbol_distance(const struct symbol *left, const struct symbol *right, int32_t *distance);

static inline struct symbol symbol_plus(struct symbol symbol, int64_t offset)
{
    symbol.offsets[symbol.n_loads] += (uint32_t)offset;
    return symbol;
}

#endif
