/* lookup.h: finds symbols and objects in the loader's own tables.
 *
 * dlsym is slower, is not safe in a handler or after vfork, and before glibc 2.34 lies in a library
 * that the host may not have loaded. For the same reason the probe imports nothing from libc that
 * glibc 2.17 lacks, and looks the rest up here. */
#ifndef WICK_PROBE_LOOKUP_H
#define WICK_PROBE_LOOKUP_H

#include <link.h>
#include <stdbool.h>
#include <stdint.h>

/* A value of a dynamic section, or 0; and the table that such a value points to, or NULL. */
uint64_t lookup_dynamic_value(const Elf64_Dyn *entries, int64_t tag);
void *lookup_dynamic_table(const Elf64_Dyn *entries, uintptr_t bias, int64_t tag);

/* Values of `version` below. Any other is the st_value of the version that is wanted. */
enum { LOOKUP_DEFAULT_VERSION, LOOKUP_OLD_VERSION };

/* The object's own definition of a name, or NULL. `object` may be NULL. */
Elf64_Sym *lookup_symbol(const struct link_map *object, const char *name, uint64_t version);

/* The address of its default version, or NULL. */
void *lookup_in(const struct link_map *object, const char *name);

/* The same in the first object that has it, from `first` on. No other thread may be unloading. */
void *lookup_from(const struct link_map *first, const char *name, uint64_t version);

/* For many names in one object: finding its tables takes longer than a search. */
struct lookup_tables {
    uintptr_t bias;
    Elf64_Sym *symbols;
    const char *names;
    const uint16_t *versions;
    const uint32_t *gnu_hash, *sysv_hash;
};
struct lookup_tables lookup_tables_of(const struct link_map *object);
void *lookup_address(const struct lookup_tables *tables, const char *name, uint64_t version);

/* Whether the executable is linked with this library, and names a symbol. */
bool lookup_program_imports(const char *name);

bool lookup_is_libc(const struct link_map *object);

/* The first of the loaded objects that matches, or NULL. */
const struct link_map *lookup_first(bool (*matches)(const struct link_map *object));

/* libc's own dl_iterate_phdr. A sanitizer's in the executable does not work before it has started.
 */
int lookup_visit_objects(int (*visit)(struct dl_phdr_info *, size_t, void *), void *context);

#endif
