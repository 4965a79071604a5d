#include "symbols/dwarf/split.h"

#include "symbols/debug_files/find.h"

#include <dwarf.h>
#include <stdio.h>

struct wanted {
    struct dwarf_split *split;
    struct dwarf_splits *splits;
    Dwarf_Die *skeleton;
    uint64_t id;
};

/* A package's .debug_cu_index (DWARF 5, section 7.3.5). These are followed by each slot's id and
 * each slot's row; each column's section; then the rows' offsets, and the rows' sizes. */
struct index_header {
    uint32_t version, n_columns, n_rows, n_slots;
};

static uint32_t word_at(const uint8_t *words, uint64_t index)
{
    uint32_t word;
    memcpy(&word, words + index * sizeof word, sizeof word);
    return word;
}

/* Counts from 1. Returns 0 if there is none. */
static uint32_t find_row(const uint8_t *slots, uint32_t n_slots, uint64_t id)
{
    const uint64_t mask = n_slots - 1;
    uint64_t slot = id & mask;
    for (uint32_t i = 0; i < n_slots; i++, slot = (slot + (id >> 32 | 1)) & mask) {
        const uint32_t row = word_at(slots + n_slots * sizeof id, slot);
        if (row == 0 || memcmp(slots + slot * sizeof id, &id, sizeof id) == 0)
            return row;
    }
    return 0;
}

static struct dwarf_bytes *column_bytes(struct dwarf_bytes *sections, uint32_t section,
                                        uint32_t version)
{
    switch (section) {
    case DW_SECT_INFO:
        return &sections[DWARF_INFO];
    case DW_SECT_ABBREV:
        return &sections[DWARF_ABBREV];
    case DW_SECT_STR_OFFSETS:
        return &sections[DWARF_STR_OFFSETS];
    case DW_SECT_RNGLISTS:
        return version >= 5 ? &sections[DWARF_RNGLISTS] : NULL; /* Before, it stood for macros. */
    default:
        return NULL;
    }
}

/* Narrows a package's sections to one unit's parts. */
static bool narrow_to_unit(struct dwarf_bytes *sections, uint64_t id)
{
    enum { MAX_COLUMNS = 16 };
    const struct dwarf_bytes index = sections[DWARF_CU_INDEX];
    struct index_header header;
    if (index.size < sizeof header)
        return false;
    memcpy(&header, index.at, sizeof header);
    const uint64_t n_columns = header.n_columns;
    const uint64_t columns_at = sizeof header + header.n_slots * (sizeof id + sizeof(uint32_t));
    if (n_columns > MAX_COLUMNS ||
        columns_at + (1 + 2 * (uint64_t)header.n_rows) * n_columns * sizeof(uint32_t) > index.size)
        return false;
    const uint64_t row = find_row(index.at + sizeof header, header.n_slots, id);
    if (row == 0 || row > header.n_rows)
        return false;

    const uint8_t *const table = index.at + columns_at;
    for (uint64_t column = 0; column < n_columns; column++) {
        struct dwarf_bytes *const bytes =
            column_bytes(sections, word_at(table, column), header.version);
        const uint64_t offset = word_at(table, row * n_columns + column);
        const uint64_t size = word_at(table, (header.n_rows + row) * n_columns + column);
        if (bytes && offset + size > bytes->size)
            return false;
        if (bytes)
            *bytes = (struct dwarf_bytes){size ? bytes->at + offset : NULL, size};
    }
    return true;
}

/* A section from the offset that one of the skeleton's two attributes gives. */
static struct dwarf_bytes from_base(const struct wanted *wanted, enum dwarf_section section,
                                    unsigned name, unsigned older_name)
{
    const struct dwarf_bytes whole = wanted->splits->skeletons->of[section];
    Dwarf_Attribute attribute;
    Dwarf_Word base = 0;
    if ((dwarf_attr(wanted->skeleton, name, &attribute) ||
         dwarf_attr(wanted->skeleton, older_name, &attribute)) &&
        dwarf_formudata(&attribute, &base) != 0)
        return (struct dwarf_bytes){0};
    return base < whole.size ? (struct dwarf_bytes){whole.at + base, whole.size - base}
                             : (struct dwarf_bytes){0};
}

static bool open_unit(const struct wanted *wanted, const struct dwarf_sections *file)
{
    struct dwarf_split *const split = wanted->split;
    struct dwarf_sections part = *file;
    if (file->of[DWARF_CU_INDEX].size > 0 && !narrow_to_unit(part.of, wanted->id))
        return false;
    part.of[DWARF_ADDR] = from_base(wanted, DWARF_ADDR, DW_AT_addr_base, DW_AT_GNU_addr_base);
    part.of[DWARF_RANGES] =
        from_base(wanted, DWARF_RANGES, DW_AT_GNU_ranges_base, DW_AT_GNU_ranges_base);
    if (!dwarf_image_open(&split->image, part.of, true))
        return false;

    uint8_t type;
    uint64_t id;
    for (Dwarf_CU *cu = NULL;
         dwarf_get_units(split->image.dwarf, cu, &cu, NULL, &type, &split->die, NULL) == 0;)
        if (type == DW_UT_split_compile &&
            dwarf_cu_info(cu, NULL, NULL, NULL, NULL, &id, NULL, NULL) == 0 && id == wanted->id)
            return true;
    dwarf_image_close(&split->image);
    return false;
}

static bool take_own_file(const struct elf_file *file, void *context)
{
    const struct wanted *const wanted = context;
    dwarf_split_close(wanted->split);
    return !dwarf_sections_load(&wanted->split->own, file, true) &&
           open_unit(wanted, &wanted->split->own);
}

/* One of another build lacks the unit. */
static bool take_package(const struct elf_file *file, void *context)
{
    const struct wanted *const wanted = context;
    dwarf_split_close(wanted->split);
    dwarf_sections_free(&wanted->splits->package);
    return !dwarf_sections_load(&wanted->splits->package, file, true) &&
           open_unit(wanted, &wanted->splits->package);
}

static bool open_in_package(struct wanted *wanted)
{
    struct dwarf_splits *const splits = wanted->splits;
    if (splits->has_sought_package)
        return splits->package.size > 0 && open_unit(wanted, &splits->package);
    if (debug_file_find_split(splits->program, NULL, take_package, wanted))
        return splits->has_sought_package = true;
    dwarf_split_close(wanted->split);
    /* A package may lack some units, so then the next is sought there again. */
    splits->has_sought_package = splits->package.size == 0;
    dwarf_sections_free(&splits->package);
    return false;
}

const char *dwarf_split_name(Dwarf_Die *unit)
{
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr(unit, DW_AT_dwo_name, &attribute)
                                ?: dwarf_attr(unit, DW_AT_GNU_dwo_name, &attribute));
}

static bool open_in_own_file(struct wanted *wanted)
{
    Dwarf_Attribute attribute;
    const char *const name = dwarf_split_name(wanted->skeleton);
    const char *const folder =
        name[0] == '/' ? NULL
                       : dwarf_formstring(dwarf_attr(wanted->skeleton, DW_AT_comp_dir, &attribute));
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s%s%s", folder ?: "", folder ? "/" : "", name);
    return debug_file_find_split(wanted->splits->program, path, take_own_file, wanted);
}

bool dwarf_split_open(struct dwarf_split *split, struct dwarf_splits *splits, Dwarf_Die *skeleton)
{
    struct wanted wanted = {split, splits, skeleton, 0};
    *split = (struct dwarf_split){0};
    if (dwarf_cu_info(skeleton->cu, NULL, NULL, NULL, NULL, &wanted.id, NULL, NULL) == 0 &&
        (open_in_package(&wanted) || open_in_own_file(&wanted)))
        return true;
    dwarf_split_close(split);
    return false;
}

void dwarf_split_close(struct dwarf_split *split)
{
    dwarf_image_close(&split->image);
    dwarf_sections_free(&split->own);
    *split = (struct dwarf_split){0};
}
