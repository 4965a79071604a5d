/* symbols.h: from an address in an ELF file to its function, file, line and inlined callers.
 *
 * Files may be corrupt or change while open: that gives fewer names, never a crash or a wrong
 * name. Nothing here is thread-safe. A lookup borrows SIGBUS and SIGVTALRM until it returns. */
#ifndef WICK_SYMBOLS_SYMBOLS_H
#define WICK_SYMBOLS_SYMBOLS_H

#include "base/error.h"
#include "symbols/build_id.h"
#include "symbols/debug_files/private_folders.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

/* One function at an address. No string is NULL; unknown ones are empty, and unknown numbers 0. */
struct symbol_frame {
    const char *name;        /* Demangled. With no symbol: "MODULE+0xSTART". */
    const char *system_name; /* As the file has it. */
    const char *file;
    uint32_t line;
    uint32_t start_line;
};

/* An ELF file's symbol tables, unwind bounds and DWARF, with those of its separate debug file.
 * It can be large, so open it, look up a batch of addresses and close it. */
struct symbolizer;

/* Reads the ELF file `fd`, which stays the caller's and must stay open. `path` is where the file
 * was found: it gives MODULE, and the places to look for a debug file. It and the first
 * lookup may wait for a download (debuginfod.h). */
int symbolizer_open(int fd, const char *path, struct symbolizer **out, struct wick_error *err);
/* The same for a copy. `owner` is that of the original, and limits the debug files that it may link
 * to. `folders` are searched too, and stay the caller's. */
int symbolizer_open_copy(int fd, const char *path, uid_t owner,
                         const struct private_folders *folders, struct symbolizer **out,
                         struct wick_error *err);
void symbolizer_close(struct symbolizer *symbolizer);

/* Looks up an ELF virtual address. Gives the innermost inlined function first and the physical one
 * last: at least one frame, or 0 if memory ran out. They are valid until the next call. */
size_t symbolizer_lookup(struct symbolizer *symbolizer, uint64_t address,
                         const struct symbol_frame **frames);

/* The variable that holds an ELF virtual address, demangled: "name" or "name+0x28". NULL if there
 * is none. It lasts until the symbolizer is closed. Each call searches every symbol. */
const char *symbolizer_variable(struct symbolizer *symbolizer, uint64_t address);

/* The allocator that is built into it and does not report to wick, or NULL. It is slow. */
const char *symbolizer_unseen_allocator(struct symbolizer *symbolizer);

/* The debug file that it has gone without, or an empty id. Ask after looking up, which may need a
 * second file. Once `debuginfod_has_arrived` says so, a new symbolizer gives better names. */
struct build_id symbolizer_missing(const struct symbolizer *symbolizer);

/* Why lookups so far lacked lines or inlined functions although the file has DWARF, as words that
 * follow "its debug information"; or NULL. The second looks for that in the whole file. */
enum { SYMBOL_GAP_BYTES = 256 };
const char *symbolizer_gap(const struct symbolizer *symbolizer);
const char *symbolizer_find_gap(struct symbolizer *symbolizer);

/* What was found for the file, in it or in a debug file. With neither, only exported functions
 * have names, and installing its debug symbols would help. */
bool symbolizer_has_symtab(const struct symbolizer *symbolizer);
bool symbolizer_has_dwarf(const struct symbolizer *symbolizer);

#endif
