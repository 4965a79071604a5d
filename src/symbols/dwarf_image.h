/* dwarf_image.h: opens a file's DWARF for libdw, at the least cost.
 *
 * libdw is given an ELF image that holds only the sections which names and lines need. Given the
 * file, it would inflate every section with zlib, and follow links to other files unchecked.
 * Large uncompressed sections are mapped, so that only the parts in use take memory: opening the
 * image, and every use of it, must be inside a fault guard. */
#ifndef WICK_SYMBOLS_DWARF_IMAGE_H
#define WICK_SYMBOLS_DWARF_IMAGE_H

#include "symbols/elf_file.h"

#include <elfutils/libdw.h>

/* A file whose compressed sections would take more gives no lines. */
enum { DWARF_MAX_INFLATED_BYTES = 1 << 30 };

/* A zeroed one is closed. */
struct dwarf_image {
    Dwarf *dwarf;
    Elf *elf;
    uint8_t *bytes;
    size_t size;
};

/* Returns false, and leaves the image closed, if the file has no usable DWARF. */
bool dwarf_image_open(struct dwarf_image *image, const struct elf_file *file);
void dwarf_image_close(struct dwarf_image *image);

#endif
