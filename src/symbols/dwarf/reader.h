/* reader.h: the frames at an address, by a file's DWARF. Nothing is read until the first
 * lookup, and then only the units that addresses fall in. */
#ifndef WICK_SYMBOLS_DWARF_READER_H
#define WICK_SYMBOLS_DWARF_READER_H

#include "symbols/dwarf/image.h"
#include "symbols/dwarf/unit_list.h"
#include "symbols/names.h"

typedef VEC(struct symbol_frame) symbol_frames;

/* Set `file`, `names`, `missing` and `splits.program`, and zero the rest. With no file, there are
 * never any frames. */
struct dwarf_reader {
    const struct elf_file *file;
    struct names *names;
    struct build_id *missing; /* For `debug_file_find_shared`. May be NULL. */
    bool loaded;
    char gap[SYMBOL_GAP_BYTES]; /* As for `symbolizer_gap`, or "". */
    struct dwarf_sections sections;
    struct dwarf_image image;
    struct dwarf_splits splits;
    struct elf_file shared_file; /* From dwz. */
    struct dwarf_sections shared_sections;
    struct dwarf_image shared_image;
    struct dwarf_unit_list list;
};

/* Fills the empty `frames`, innermost first. The last is the physical function: its `name` is left
 * empty, and its `system_name` is empty if DWARF has only a line for the address.
 * Once the file has changed there are no frames. Running out of memory is noted in `names`. */
void dwarf_reader_lookup(struct dwarf_reader *reader, uint64_t address, symbol_frames *frames);

/* Seeks a gap in every unit, where lookups find only those in their own. */
void dwarf_reader_check(struct dwarf_reader *reader);

void dwarf_reader_close(struct dwarf_reader *reader);

#endif
