/* functions.h: the names of interpreted functions, copied as they are first seen, since their code
 * may be freed at any time. A function is known by its name and file, and never by its address.
 *
 * Zeroed memory is an empty table. Any number of threads and handlers may add to one. */
#ifndef WICK_INTERPRETERS_FUNCTIONS_H
#define WICK_INTERPRETERS_FUNCTIONS_H

#include "unwind/unwind.h"

enum {
    FUNCTION_TABLE_BYTES = 4 << 20,
    FUNCTION_NAME_BYTES = 256, /* Each with its NUL. Longer texts are cut. */
    FUNCTION_FILE_BYTES = 1024,
    FUNCTION_SLOTS = 32768,
    FUNCTION_CACHED_LINES = 8192,
};

/* An interpreted frame has this in place of a module's id, and then a function above a line. */
enum { FUNCTION_MODULE_ID = 0xffff, FUNCTION_LINE_BITS = 24 };

/* For a function that found the table full. */
enum { FUNCTION_UNNAMED = 0 };

struct function_table {
    _Atomic uint64_t used;                         /* Bytes of `texts`. */
    _Atomic uint64_t slots[FUNCTION_SLOTS];        /* Part of a key, above a function. */
    _Atomic uint64_t lines[FUNCTION_CACHED_LINES]; /* Part of a key, above a line. */
    char texts[];
};

/* `key` is a hash of the name and the file. Returns FUNCTION_UNNAMED if the function is new. */
uint32_t function_find(const struct function_table *table, uint64_t key);

/* `texts` is the name and the file, each with a NUL. */
uint32_t function_add(struct function_table *table, uint64_t key, const char *texts, size_t size);

static inline uint64_t function_frame(uint32_t function, uint32_t line)
{
    return unwind_frame(FUNCTION_MODULE_ID, (uint64_t)function << FUNCTION_LINE_BITS | line);
}

/* The table may hold any bytes, so the texts may run to their limits with no NUL. */
struct function_line {
    const char *name, *file;
    uint32_t line;
};

/* `table` may be NULL. */
struct function_line function_describe(const struct function_table *table, uint64_t frame);

#endif
