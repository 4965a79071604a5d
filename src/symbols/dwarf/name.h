/* name.h: what DWARF calls a function or an inlined call. */
#ifndef WICK_SYMBOLS_DWARF_NAME_H
#define WICK_SYMBOLS_DWARF_NAME_H

#include <elfutils/libdw.h>

/* Its mangled name if it has one, or else its name in the source; or NULL. */
const char *dwarf_symbol_name(Dwarf_Die *function);

/* The entry that declares the function, which all of its inlined copies share. */
Dwarf_Die dwarf_declaration(Dwarf_Die *function);

/* `name` behind the namespaces, classes and functions that enclose the declaration. gcc gives no
 * mangled name to a C++ function with internal linkage. The caller frees the result, which is NULL
 * if memory ran out. */
char *dwarf_qualified_name(Dwarf_Die *declaration, const char *name);

#endif
