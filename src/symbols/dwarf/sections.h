/* sections.h: loads the DWARF sections that names and lines need.
 *
 * Large uncompressed ones are mapped, so that only the parts in use take memory: every use must be
 * inside a fault guard. They outlast the file's descriptor. */
#ifndef WICK_SYMBOLS_DWARF_SECTIONS_H
#define WICK_SYMBOLS_DWARF_SECTIONS_H

#include "symbols/elf_file.h"

/* A file whose compressed sections would take more gives no lines. */
enum { DWARF_MAX_INFLATED_BYTES = 1 << 30 };

enum dwarf_section {
    DWARF_INFO,
    DWARF_ABBREV,
    DWARF_STR,
    DWARF_LINE,
    DWARF_LINE_STR,
    DWARF_ADDR,
    DWARF_STR_OFFSETS,
    DWARF_RANGES,
    DWARF_RNGLISTS,
    DWARF_CU_INDEX, /* From here on, they are not for libdw. */
    DWARF_ARANGES,
    DWARF_N_SECTIONS
};

struct dwarf_bytes {
    uint8_t *at;
    size_t size; /* 0: absent. */
};

/* A zeroed one is empty. */
struct dwarf_sections {
    struct dwarf_bytes of[DWARF_N_SECTIONS];
    bool is_mapped[DWARF_N_SECTIONS];
    void *memory;
    size_t size;
};

/* `is_split` chooses those named ".dwo". Returns NULL, or why they cannot be read, as words that
 * follow "its debug information". Then they are left empty. */
const char *dwarf_sections_load(struct dwarf_sections *sections, const struct elf_file *file,
                                bool is_split);
void dwarf_sections_free(struct dwarf_sections *sections);

/* Gives up the memory of the mapped ones, whose pages come back as they are used. */
void dwarf_sections_page_out(const struct dwarf_sections *sections);

enum { DWARF_NAME_BYTES = 32 };
void dwarf_section_name(enum dwarf_section section, bool is_split,
                        char name[static DWARF_NAME_BYTES]);

#endif
