/* section_cache.h: keeps inflated debug sections on disk, private to the user, so that a later run
 * maps the few pages that it needs. Inflating libc's takes longer than all the rest of naming.
 *
 * An entry is known by its file's inode and times, which no other user can forge. Every failure is
 * only a miss. */
#ifndef WICK_SYMBOLS_DWARF_SECTION_CACHE_H
#define WICK_SYMBOLS_DWARF_SECTION_CACHE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/stat.h>

/* Until this is called, nothing is read or written. */
void section_cache_enable(void);

/* Maps the section at `offset` of the file over the whole pages at `at`. */
bool section_cache_map(const struct stat *file, uint64_t offset, void *at, size_t size);

void section_cache_store(const struct stat *file, uint64_t offset, const void *bytes, size_t size);

#endif
