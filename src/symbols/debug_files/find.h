/* find.h: finds separate debug files. One that does not match is never used.
 * Each search opens `found` and returns true, or leaves it closed. If a download may yet bring the
 * file, `missing` gets its build id. */
#ifndef WICK_SYMBOLS_DEBUG_FILES_FIND_H
#define WICK_SYMBOLS_DEBUG_FILES_FIND_H

#include "symbols/elf_file.h"

#include <limits.h>

bool elf_file_has_dwarf(const struct elf_file *file);

/* Looks for the debug file of `file`: by build id, by .gnu_debuglink, then through debuginfod. */
bool debug_file_find(const struct elf_file *file, struct elf_file *found, struct build_id *missing);

/* Looks for the file in which dwz put the DWARF that `file` shares with others. */
bool debug_file_find_shared(const struct elf_file *file, struct elf_file *found,
                            struct build_id *missing);

/* Shows `test` each file that may be the split DWARF at `path`, or with NULL the program's package,
 * until it takes one that may be used. No file stays open. */
typedef bool debug_file_test(const struct elf_file *file, void *context);
bool debug_file_find_split(const struct elf_file *program, const char *path, debug_file_test *test,
                           void *context);

/* Gives the path of a debug file that is known only by its build id. */
bool debug_file_locate(const struct build_id *id, char path[static PATH_MAX]);

#endif
