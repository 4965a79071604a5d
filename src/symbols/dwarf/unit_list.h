/* unit_list.h: which compilation unit has the code at an address.
 *
 * It goes by .debug_aranges, since opening a unit takes far longer than reading its
 * entry there. But clang leaves its units out, so those that have no entry are asked. */
#ifndef WICK_SYMBOLS_DWARF_UNIT_LIST_H
#define WICK_SYMBOLS_DWARF_UNIT_LIST_H

#include "symbols/dwarf/unit.h"

struct listed_unit {
    Dwarf_Off die_offset;
    struct dwarf_unit *unit; /* NULL until it is needed. */
};

/* A zeroed one is empty. */
struct dwarf_unit_list {
    VEC(struct listed_unit) units;
    struct range_index ranges;
    bool is_cut; /* At a unit that is damaged, or too new. */
};

/* Returns false if memory ran out. */
bool dwarf_unit_list_read(struct dwarf_unit_list *list, Dwarf *dwarf,
                          const struct dwarf_sections *sections, const struct elf_file *file);
void dwarf_unit_list_free(struct dwarf_unit_list *list);

/* Or NULL. */
struct listed_unit *dwarf_unit_list_find(const struct dwarf_unit_list *list, uint64_t address);

#endif
