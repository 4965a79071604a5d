#include "symbols/dwarf/unit.h"

#include <dwarf.h>

/* A split unit's range lists count from its skeleton's address, which libdw does not have. So the
 * first range of a list that sets no base of its own lacks it, unless it is absolute. Only a unit
 * that is in one piece has such an address. */
static void add_skeleton_base(struct dwarf_unit *unit, Dwarf_Addr *base, Dwarf_Addr *start,
                              Dwarf_Addr *end)
{
    Dwarf_Addr low;
    Dwarf_Addr high;
    if (dwarf_lowpc(&unit->die, &low) != 0)
        return;
    *base = low;
    if (dwarf_highpc(&unit->die, &high) != 0 || *end <= high - low) {
        *start += low;
        *end += low;
    }
}

/* A linker leaves the DWARF of code that it discards, with addresses at or just after 0. */
static bool add_live_ranges(struct dwarf_unit *unit, const struct elf_file *file, Dwarf_Die *die,
                            struct range_index *index, uint32_t value)
{
    Dwarf_Addr base = 0;
    Dwarf_Addr start;
    Dwarf_Addr end;
    bool lacks_base = die->cu != unit->die.cu && dwarf_hasattr(die, DW_AT_ranges);

    for (ptrdiff_t at = 0; index->ranges.count < DWARF_MAX_RANGES &&
                           (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;) {
        if (lacks_base && base == 0)
            add_skeleton_base(unit, &base, &start, &end);
        lacks_base = false;
        if (start != 0 && elf_file_is_code(file, start)) {
            if (!range_index_add(index, start, end, value))
                return false;
        } else if (start == 0 && end > unit->discarded_end) {
            unit->discarded_end = end;
        }
    }
    return true;
}

bool dwarf_unit_add_ranges(struct dwarf_unit *unit, const struct elf_file *file,
                           struct range_index *units, uint32_t value)
{
    return add_live_ranges(unit, file, &unit->die, units, value);
}

struct walk {
    struct dwarf_unit *unit;
    const struct elf_file *file;
    bool out_of_memory;
};

/* Returns the new scope, or NO_SCOPE if the entry has no live code. */
static uint32_t add_scope(struct walk *walk, Dwarf_Die *die, uint32_t caller)
{
    struct dwarf_unit *const unit = walk->unit;
    const uint32_t scope = (uint32_t)unit->scopes.count;
    const size_t n_ranges = unit->ranges.ranges.count;

    if (!vec_reserve(&unit->scopes, 1) ||
        !add_live_ranges(unit, walk->file, die, &unit->ranges, scope)) {
        walk->out_of_memory = true;
        return NO_SCOPE;
    }
    /* A call with no range of its own still links the calls inside it to its caller. */
    if (unit->ranges.ranges.count == n_ranges && caller == NO_SCOPE)
        return NO_SCOPE;
    unit->scopes.items[unit->scopes.count++] = (struct dwarf_scope){*die, caller};
    return scope;
}

/* Moves `die` to the entry after `terminator`. Returns false if there is none in its unit. */
static bool step_past(Dwarf_Die *die, const uint8_t *terminator)
{
    const Dwarf_CU *const cu = die->cu;
    const Dwarf_Off offset = dwarf_dieoffset(die) + (terminator + 1 - (const uint8_t *)die->addr);

    return dwarf_offdie(dwarf_cu_getdwarf(die->cu), offset, die) && die->cu == cu;
}

/* Indexes what is below `parent`. Returns the null entry that ends its children, or NULL if that
 * was not seen: going on from there saves dwarf_siblingof from reading them all again. */
// NOLINTNEXTLINE(misc-no-recursion): bounded by DWARF_MAX_DEPTH
static const uint8_t *walk_children(struct walk *walk, Dwarf_Die *parent, uint32_t caller,
                                    unsigned depth)
{
    Dwarf_Die die;

    if (depth >= DWARF_MAX_DEPTH || dwarf_child(parent, &die) != 0)
        return NULL;
    while (!walk->out_of_memory) {
        const int tag = dwarf_tag(&die);
        uint32_t scope = caller;
        if (tag == DW_TAG_subprogram)
            scope = add_scope(walk, &die, NO_SCOPE);
        else if (tag == DW_TAG_inlined_subroutine && caller != NO_SCOPE)
            scope = add_scope(walk, &die, caller);

        const uint8_t *const terminator =
            dwarf_haschildren(&die) > 0 ? walk_children(walk, &die, scope, depth + 1) : NULL;
        if (terminator) {
            if (!step_past(&die, terminator))
                return NULL;
            if (*(const uint8_t *)die.addr == 0)
                return die.addr;
            continue;
        }
        Dwarf_Die sibling = {0};
        const int status = dwarf_siblingof(&die, &sibling);
        if (status != 0)
            return status > 0 ? sibling.addr : NULL;
        die = sibling;
    }
    return NULL;
}

const char *dwarf_unit_folder(struct dwarf_unit *unit)
{
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr(&unit->die, DW_AT_comp_dir, &attribute));
}

bool dwarf_unit_index(struct dwarf_unit *unit, const struct elf_file *file,
                      struct dwarf_splits *splits)
{
    struct walk walk = {.unit = unit, .file = file};

    if (unit->indexed)
        return true;
    /* Only to learn what was discarded, also of code that has no entry of its own. */
    walk.out_of_memory = !dwarf_unit_add_ranges(unit, file, &unit->ranges, NO_SCOPE);
    unit->ranges.ranges.count = 0;
    const bool is_skeleton = dwarf_split_name(&unit->die) != NULL;
    unit->lacks_split = is_skeleton && !dwarf_split_open(&unit->split, splits, &unit->die);
    walk_children(&walk, is_skeleton && !unit->lacks_split ? &unit->split.die : &unit->die,
                  NO_SCOPE, 0);
    if (walk.out_of_memory) {
        dwarf_unit_free(unit);
        return false;
    }
    range_index_sort(&unit->ranges);
    unit->indexed = true;
    return true;
}

void dwarf_unit_free(struct dwarf_unit *unit)
{
    dwarf_split_close(&unit->split);
    vec_free(&unit->scopes);
    range_index_free(&unit->ranges);
}

uint32_t dwarf_unit_scope(const struct dwarf_unit *unit, uint64_t address)
{
    struct range_search search = range_index_search(&unit->ranges, address);
    uint32_t scope = NO_SCOPE;

    /* Scopes are numbered in the order of the walk, so the innermost has the highest number. */
    for (const struct range *range; (range = range_index_next(&unit->ranges, &search));)
        if (scope == NO_SCOPE || range->value > scope)
            scope = range->value;
    return scope;
}

struct dwarf_place dwarf_unit_line(struct dwarf_unit *unit, uint64_t address)
{
    /* libdw sorts all rows into one list, so those of discarded code cannot be told apart. */
    Dwarf_Line *const row =
        address < unit->discarded_end ? NULL : dwarf_getsrc_die(&unit->die, address);
    int line;

    if (!row || dwarf_lineno(row, &line) != 0 || line < 0)
        return (struct dwarf_place){0};
    return (struct dwarf_place){dwarf_linesrc(row, NULL, NULL), (uint32_t)line};
}

struct dwarf_place dwarf_unit_call_site(struct dwarf_unit *unit, uint32_t scope)
{
    Dwarf_Die *const die = &unit->scopes.items[scope].die;
    struct dwarf_place place = {0};
    Dwarf_Attribute attribute;
    Dwarf_Files *files;
    Dwarf_Word number;

    if (dwarf_formudata(dwarf_attr(die, DW_AT_call_line, &attribute), &number) == 0)
        place.line = (uint32_t)number;
    if (dwarf_formudata(dwarf_attr(die, DW_AT_call_file, &attribute), &number) == 0 &&
        dwarf_getsrcfiles(&unit->die, &files, NULL) == 0)
        place.file = dwarf_filesrc(files, number, NULL, NULL);
    return place;
}
