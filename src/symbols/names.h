/* names.h: owns the strings of one file's frames, and demangles each symbol once.
 * A zeroed one is empty. When memory runs out, functions return "" and set `out_of_memory`. */
#ifndef WICK_SYMBOLS_NAMES_H
#define WICK_SYMBOLS_NAMES_H

#include "base/interner.h"
#include "symbols/demangle.h"
#include "symbols/symbols.h"

struct names {
    struct interner texts;
    struct interner keys;     /* Addresses of symbols and of DWARF entries. */
    VEC(const char *) by_key; /* What each stands for, or NULL. */
    struct demangler demangler;
    bool out_of_memory;
};

/* These return copies that last until `names_free`. `names_take` frees its argument. */
const char *names_copy(struct names *names, const char *text);
const char *names_take(struct names *names, char *text);
const char *names_format(struct names *names, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Sets the frame's two names from a symbol. */
void names_set(struct names *names, struct symbol_frame *frame, const char *symbol);

/* Where to keep a name that is costly to work out: at first it holds NULL. The place is valid until
 * the next `names_slot` or `names_set`. Returns NULL if memory ran out. */
const char **names_slot(struct names *names, const void *key);

void names_free(struct names *names);

#endif
