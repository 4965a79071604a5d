#include "probe/lookup.h"

#include <string.h>

enum { HIDDEN_VERSION = 0x8000 };

uint64_t lookup_dynamic_value(const Elf64_Dyn *entries, int64_t tag)
{
    for (; entries && entries->d_tag != DT_NULL; entries++)
        if (entries->d_tag == tag)
            return entries->d_un.d_val;
    return 0;
}

static uint64_t distance(uint64_t a, uint64_t b)
{
    return a < b ? b - a : a - b;
}

/* The loader relocates these only where the section is writable. The bias has wrapped for an object
 * that lies below the address it was linked for, as gVisor's vDSO does. */
static void *relocated(uint64_t address, uintptr_t bias, const Elf64_Dyn *entries)
{
    const uintptr_t section = (uintptr_t)entries;
    const bool needs_bias = bias > section
                                ? distance(address + bias, section) < distance(address, section)
                                : address < bias;
    return (void *)(address != 0 && needs_bias ? address + bias : address);
}

void *lookup_dynamic_table(const Elf64_Dyn *entries, uintptr_t bias, int64_t tag)
{
    return relocated(lookup_dynamic_value(entries, tag), bias, entries);
}

struct lookup_tables lookup_tables_of(const struct link_map *object)
{
    struct lookup_tables tables = {.bias = object ? object->l_addr : 0};
    for (const Elf64_Dyn *entry = object ? object->l_ld : NULL; entry && entry->d_tag != DT_NULL;
         entry++) {
        void *const table = relocated(entry->d_un.d_val, object->l_addr, entry);
        if (entry->d_tag == DT_SYMTAB)
            tables.symbols = table;
        else if (entry->d_tag == DT_STRTAB)
            tables.names = table;
        else if (entry->d_tag == DT_VERSYM)
            tables.versions = table;
        else if (entry->d_tag == DT_GNU_HASH)
            tables.gnu_hash = table;
        else if (entry->d_tag == DT_HASH)
            tables.sysv_hash = table;
    }
    return tables;
}

static bool is_wanted(const struct lookup_tables *tables, uint32_t i, const char *name,
                      uint64_t version)
{
    const Elf64_Sym *symbol = &tables->symbols[i];
    const bool is_old = tables->versions && (tables->versions[i] & HIDDEN_VERSION);
    return symbol->st_shndx != SHN_UNDEF &&
           (version > LOOKUP_OLD_VERSION ? symbol->st_value == version
                                         : is_old == (version == LOOKUP_OLD_VERSION)) &&
           memcmp(tables->names + symbol->st_name, name, strlen(name) + 1) == 0;
}

static Elf64_Sym *find_by_gnu_hash(const struct lookup_tables *tables, const char *name,
                                   uint64_t version)
{
    const uint32_t *header = tables->gnu_hash;
    const uint32_t *buckets = header + 4 + 2 * (size_t)header[2];
    const uint32_t *hashes = buckets + header[0] - header[1];
    uint32_t hash = 5381;
    for (const char *at = name; *at; at++)
        hash = hash * 33 + (unsigned char)*at;
    const uint64_t filter = ((const uint64_t *)(header + 4))[hash / 64 & (header[2] - 1)];
    if (!(filter >> hash % 64 & 1))
        return NULL;
    for (uint32_t i = buckets[hash % header[0]]; i != 0; i = hashes[i] & 1 ? 0 : i + 1)
        if ((hashes[i] | 1) == (hash | 1) && is_wanted(tables, i, name, version))
            return &tables->symbols[i];
    return NULL;
}

static Elf64_Sym *find_by_sysv_hash(const struct lookup_tables *tables, const char *name,
                                    uint64_t version)
{
    const uint32_t *header = tables->sysv_hash;
    uint32_t hash = 0;
    for (const char *at = name; *at; at++) {
        hash = (hash << 4) + (unsigned char)*at;
        hash = (hash ^ (hash >> 24 & 0xf0)) & 0x0fffffff;
    }
    for (uint32_t i = header[2 + hash % header[0]]; i != 0; i = header[2 + header[0] + i])
        if (is_wanted(tables, i, name, version))
            return &tables->symbols[i];
    return NULL;
}

static Elf64_Sym *find(const struct lookup_tables *tables, const char *name, uint64_t version)
{
    if (!tables->symbols || !tables->names)
        return NULL;
    if (tables->gnu_hash)
        return tables->gnu_hash[0] ? find_by_gnu_hash(tables, name, version) : NULL;
    return tables->sysv_hash && tables->sysv_hash[0] ? find_by_sysv_hash(tables, name, version)
                                                     : NULL;
}

Elf64_Sym *lookup_symbol(const struct link_map *object, const char *name, uint64_t version)
{
    const struct lookup_tables tables = lookup_tables_of(object);
    return find(&tables, name, version);
}

void *lookup_address(const struct lookup_tables *tables, const char *name, uint64_t version)
{
    const Elf64_Sym *symbol = find(tables, name, version);
    if (!symbol)
        return NULL;
    void *const address = (void *)(tables->bias + symbol->st_value);
    return ELF64_ST_TYPE(symbol->st_info) == STT_GNU_IFUNC ? ((void *(*)(uint64_t))address)(0)
                                                           : address;
}

static void *address_in(const struct link_map *object, const char *name, uint64_t version)
{
    const struct lookup_tables tables = lookup_tables_of(object);
    return lookup_address(&tables, name, version);
}

void *lookup_in(const struct link_map *object, const char *name)
{
    return address_in(object, name, LOOKUP_DEFAULT_VERSION);
}

void *lookup_from(const struct link_map *first, const char *name, uint64_t version)
{
    void *found = NULL;
    for (const struct link_map *object = first; object && !found; object = object->l_next)
        found = address_in(object, name, version);
    return found;
}

bool lookup_is_libc(const struct link_map *object)
{
    return lookup_in(object, "gnu_get_libc_version");
}

const struct link_map *lookup_first(bool (*matches)(const struct link_map *object))
{
    const struct link_map *object = _r_debug.r_map;
    while (object && !matches(object))
        object = object->l_next;
    return object;
}

/* Not `strcmp`, which a sanitizer that has yet to start may have replaced. */
static bool is_same(const char *text, const char *name)
{
    const size_t length = strlen(name);
    return strlen(text) == length && memcmp(text, name, length) == 0;
}

bool lookup_program_imports(const char *name)
{
    const struct link_map *const program = _r_debug.r_map;
    const char *const names =
        program ? lookup_dynamic_table(program->l_ld, program->l_addr, DT_STRTAB) : NULL;
    bool is_linked = false;
    for (const Elf64_Dyn *entry = names ? program->l_ld : NULL; entry && entry->d_tag != DT_NULL;
         entry++)
        is_linked |=
            entry->d_tag == DT_NEEDED && is_same(names + entry->d_un.d_val, "libwick.so.0");
    const size_t size = is_linked ? lookup_dynamic_value(program->l_ld, DT_STRSZ) : 0;
    for (size_t at = 0; at < size; at += strlen(names + at) + 1)
        if (is_same(names + at, name))
            return true;
    return false;
}

int lookup_visit_objects(int (*visit)(struct dl_phdr_info *, size_t, void *), void *context)
{
    static __typeof__(dl_iterate_phdr) *iterate;
    if (!iterate)
        iterate =
            lookup_in(lookup_first(lookup_is_libc), "dl_iterate_phdr") ?: (void *)dl_iterate_phdr;
    return iterate(visit, context);
}
