#include "symbols/dwarf/unit_list.h"

#include "unwind/cursor.h"

#include <dwarf.h>

enum { UNITS_IN_MEMORY = 1024, OLDEST_VERSION = 2, NEWEST_VERSION = 5, ARANGES_VERSION = 2 };

/* One unit's entry in .debug_aranges. */
struct arange_set {
    uint64_t unit_offset; /* UINT64_MAX after the last, or at one that makes no sense. */
    size_t address_size;
    struct cursor ranges;
};

static struct arange_set next_set(struct cursor *section)
{
    const uint8_t *const start = section->at;
    const uint64_t length = cursor_unsigned(section, 4);
    const bool is_wide = length == UINT32_MAX;
    struct cursor set = cursor_take(section, is_wide ? cursor_unsigned(section, 8) : length);
    const uint64_t version = cursor_unsigned(&set, 2);
    const uint64_t unit_offset = cursor_unsigned(&set, is_wide ? 8 : 4);
    const size_t address_size = cursor_byte(&set), segment_size = cursor_byte(&set);
    if (set.failed || version != ARANGES_VERSION || (address_size != 4 && address_size != 8) ||
        segment_size != 0)
        return (struct arange_set){.unit_offset = UINT64_MAX};
    cursor_take(&set, -(size_t)(set.at - start) % (2 * address_size));
    return (struct arange_set){unit_offset, address_size, set};
}

/* It reads past a pair of zeros, which a linker also leaves for code that it has discarded. */
static bool add_set(struct dwarf_unit_list *list, const struct elf_file *file,
                    struct arange_set set)
{
    while (cursor_left(&set.ranges) > 0 && list->ranges.ranges.count < DWARF_MAX_RANGES) {
        const uint64_t start = cursor_unsigned(&set.ranges, set.address_size);
        const uint64_t size = cursor_unsigned(&set.ranges, set.address_size);
        if (start != 0 && elf_file_is_code(file, start) &&
            !range_index_add(&list->ranges, start, start + size, (uint32_t)list->units.count - 1))
            return false;
    }
    return true;
}

static bool ask_unit(struct dwarf_unit_list *list, Dwarf *dwarf, const struct elf_file *file,
                     Dwarf_Off die_offset)
{
    struct dwarf_unit unit = {0};
    uint8_t type;
    if (!dwarf_offdie(dwarf, die_offset, &unit.die) ||
        dwarf_cu_info(unit.die.cu, NULL, &type, NULL, NULL, NULL, NULL, NULL) != 0) {
        list->is_cut = true;
        return true;
    }
    return (type != DW_UT_compile && type != DW_UT_skeleton) ||
           (vec_push(&list->units, (struct listed_unit){.die_offset = die_offset}) &&
            dwarf_unit_add_ranges(&unit, file, &list->ranges, (uint32_t)list->units.count - 1));
}

/* It passes through all of the sections, of which lookups will need little. */
bool dwarf_unit_list_read(struct dwarf_unit_list *list, Dwarf *dwarf,
                          const struct dwarf_sections *sections, const struct elf_file *file)
{
    const struct dwarf_bytes bytes = sections->of[DWARF_ARANGES];
    const uint8_t *const first = bytes.at ?: (const uint8_t *)"";
    struct cursor aranges = {first, first + bytes.size, false};
    struct arange_set set = next_set(&aranges);
    bool has_room = true;
    size_t n_passed = 0, header_size;
    Dwarf_Half version;

    for (Dwarf_Off offset = 0, next; has_room && !list->is_cut; offset = next) {
        const int status = dwarf_next_unit(dwarf, offset, &next, &header_size, &version, NULL, NULL,
                                           NULL, NULL, NULL);
        list->is_cut =
            status < 0 || (status == 0 && (version < OLDEST_VERSION || version > NEWEST_VERSION));
        if (status != 0 || list->is_cut)
            break;
        while (set.unit_offset < offset)
            set = next_set(&aranges);
        has_room =
            set.unit_offset == offset
                ? vec_push(&list->units, (struct listed_unit){.die_offset = offset + header_size})
                : ask_unit(list, dwarf, file, offset + header_size);
        for (; has_room && set.unit_offset == offset; set = next_set(&aranges))
            has_room = add_set(list, file, set);
        if (++n_passed % UNITS_IN_MEMORY == 0)
            dwarf_sections_page_out(sections);
    }
    dwarf_sections_page_out(sections);
    range_index_sort(&list->ranges);
    return has_room;
}

void dwarf_unit_list_free(struct dwarf_unit_list *list)
{
    vec_for_each (listed, &list->units) {
        if (listed->unit)
            dwarf_unit_free(listed->unit);
        free(listed->unit);
    }
    vec_free(&list->units);
    range_index_free(&list->ranges);
}

/* Several units claim an inline function that each of them emitted. The linker kept the code of
 * the first, and the others may have been compiled differently. */
struct listed_unit *dwarf_unit_list_find(const struct dwarf_unit_list *list, uint64_t address)
{
    struct range_search search = range_index_search(&list->ranges, address);
    const struct range *best = range_index_next(&list->ranges, &search);

    for (const struct range *other; best && (other = range_index_next(&list->ranges, &search));)
        if (other->value < best->value)
            best = other;
    return best ? &list->units.items[best->value] : NULL;
}
