/* unit.h: one compilation unit's lines, and its functions and inlined calls by address.
 * The index is built in one pass; dwarf_getscopes would walk the unit for every address. */
#ifndef WICK_SYMBOLS_DWARF_UNIT_H
#define WICK_SYMBOLS_DWARF_UNIT_H

#include "symbols/dwarf/split.h"
#include "symbols/range_index.h"

/* Entries nested deeper, and a unit's address ranges past the limit, are skipped. */
enum { DWARF_MAX_DEPTH = 512, DWARF_MAX_RANGES = 1 << 24 };

#define NO_SCOPE UINT32_MAX

/* A function, or a call that was inlined into `caller`. */
struct dwarf_scope {
    Dwarf_Die die;
    uint32_t caller;
};

/* Set `die` and zero the rest. */
struct dwarf_unit {
    Dwarf_Die die; /* With split DWARF, the skeleton. */
    struct dwarf_split split;
    bool indexed, lacks_split;
    uint64_t discarded_end; /* Below this, lines of discarded code are mixed with the real ones. */
    VEC(struct dwarf_scope) scopes;
    struct range_index ranges;
};

/* `file` is NULL if unknown, and may be relative to the unit's folder. */
struct dwarf_place {
    const char *file;
    uint32_t line;
};

/* Adds the unit's address ranges to `units`. These two return false if memory ran out. */
bool dwarf_unit_add_ranges(struct dwarf_unit *unit, const struct elf_file *file,
                           struct range_index *units, uint32_t value);
bool dwarf_unit_index(struct dwarf_unit *unit, const struct elf_file *file,
                      struct dwarf_splits *splits);
void dwarf_unit_free(struct dwarf_unit *unit);

/* The innermost scope at `address` in an indexed unit, or NO_SCOPE. */
uint32_t dwarf_unit_scope(const struct dwarf_unit *unit, uint64_t address);

struct dwarf_place dwarf_unit_line(struct dwarf_unit *unit, uint64_t address);
struct dwarf_place dwarf_unit_call_site(struct dwarf_unit *unit, uint32_t scope);

/* The folder in which the unit was compiled, or NULL. */
const char *dwarf_unit_folder(struct dwarf_unit *unit);

#endif
