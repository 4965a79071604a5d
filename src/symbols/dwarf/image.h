/* image.h: gives libdw sections that wick has loaded, as an ELF image.
 *
 * Given the file, libdw would inflate every section, and follow links to other files unchecked. */
#ifndef WICK_SYMBOLS_DWARF_IMAGE_H
#define WICK_SYMBOLS_DWARF_IMAGE_H

#include "symbols/dwarf/sections.h"

#include <elfutils/libdw.h>

/* A zeroed one is closed. */
struct dwarf_image {
    Dwarf *dwarf;
    Elf *elf;
    struct image_head *head;
};

/* The sections outlive the image. Returns false, and leaves it closed, if libdw refuses them. */
bool dwarf_image_open(struct dwarf_image *image,
                      const struct dwarf_bytes sections[static DWARF_N_SECTIONS], bool is_split);
void dwarf_image_close(struct dwarf_image *image);

#endif
