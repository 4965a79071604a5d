/* split.h: finds the unit that a skeleton stands for, in a .dwp package, a .dwo file or an
 * object.
 *
 * libdw would open only some of these, and whatever path a skeleton names. So it gets the unit by
 * itself, with the part of the skeleton's tables that is the unit's. */
#ifndef WICK_SYMBOLS_DWARF_SPLIT_H
#define WICK_SYMBOLS_DWARF_SPLIT_H

#include "symbols/dwarf/image.h"

/* What a program's split units share. Set the first two, and zero the rest. */
struct dwarf_splits {
    const struct elf_file *program;
    const struct dwarf_sections *skeletons;
    bool has_sought_package;
    struct dwarf_sections package;
};

/* A zeroed one is closed. */
struct dwarf_split {
    struct dwarf_sections own; /* Empty for a unit of the package. */
    struct dwarf_image image;
    Dwarf_Die die;
};

/* The file that a skeleton names. NULL for any other unit. */
const char *dwarf_split_name(Dwarf_Die *unit);

/* Returns false, and leaves it closed, if no file has a unit with the skeleton's id. */
bool dwarf_split_open(struct dwarf_split *split, struct dwarf_splits *splits, Dwarf_Die *skeleton);
void dwarf_split_close(struct dwarf_split *split);

#endif
