#include "symbols/dwarf/reader.h"

#include "symbols/debug_files/find.h"
#include "symbols/dwarf/name.h"
#include "symbols/fault_guard.h"

#include <dwarf.h>
#include <stdarg.h>
#include <stdio.h>

__attribute__((format(printf, 2, 3))) static void note_gap(struct dwarf_reader *reader,
                                                           const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (!*reader->gap)
        vsnprintf(reader->gap, sizeof reader->gap, format, arguments);
    va_end(arguments);
}

/* Asks each unit for its ranges, since clang and rustc leave theirs out of .debug_aranges.
 * That passes through all of the sections, of which lookups will need little. */
static bool list_units(struct dwarf_reader *reader)
{
    enum { UNITS_IN_MEMORY = 1024 };
    Dwarf_CU *cu = NULL;
    Dwarf_Die die;
    uint8_t type;
    int status;

    while ((status = dwarf_get_units(reader->image.dwarf, cu, &cu, NULL, &type, &die, NULL)) == 0) {
        if (type != DW_UT_compile && type != DW_UT_skeleton)
            continue;
        const uint32_t number = (uint32_t)reader->units.count;
        if (!vec_push(&reader->units, (struct dwarf_unit){.die = die}) ||
            !dwarf_unit_add_ranges(&reader->units.items[number], reader->file, &reader->unit_ranges,
                                   number))
            return false;
        if (reader->units.count % UNITS_IN_MEMORY == 0)
            dwarf_sections_page_out(&reader->sections);
    }
    dwarf_sections_page_out(&reader->sections);
    if (status < 0)
        note_gap(reader,
                 "is damaged or too new for libdw, so it lacks lines and inlined functions");
    return true;
}

static void load_shared(struct dwarf_reader *reader)
{
    if (debug_file_find_shared(reader->file, &reader->shared_file, reader->missing) &&
        !dwarf_sections_load(&reader->shared_sections, &reader->shared_file, false) &&
        dwarf_image_open(&reader->shared_image, reader->shared_sections.of, false))
        dwarf_setalt(reader->image.dwarf, reader->shared_image.dwarf);
    else if (elf_file_section(reader->file, ".gnu_debugaltlink"))
        note_gap(
            reader,
            "is partly in a file made by dwz that was not found, so it lacks inlined functions");
    else if (elf_file_section(reader->file, ".debug_sup"))
        note_gap(reader, "is partly in a DWARF 5 supplementary file, which wick does not read, so "
                         "it lacks inlined functions");
}

static void note_lost_split(struct dwarf_reader *reader, struct dwarf_unit *unit)
{
    note_gap(reader,
             "is partly in %.100s, which is missing or from another build, so it lacks inlined "
             "functions",
             basename(dwarf_split_name(&unit->die) ?: ""));
}

static void load(struct dwarf_reader *reader)
{
    reader->loaded = true;
    const char *const problem = dwarf_sections_load(&reader->sections, reader->file, false);
    if (problem || !dwarf_image_open(&reader->image, reader->sections.of, false)) {
        note_gap(reader, "%s, so it has no lines or inlined functions", problem ?: "is damaged");
        return;
    }
    reader->splits.skeletons = &reader->sections;
    load_shared(reader);
    if (!list_units(reader))
        reader->names->out_of_memory = true;
    range_index_sort(&reader->unit_ranges);
}

static const char *full_path(struct names *names, struct dwarf_unit *unit, const char *path)
{
    if (!path)
        return "";
    const char *const folder = path[0] == '/' ? NULL : dwarf_unit_folder(unit);
    const size_t length = folder ? strlen(folder) : 0;

    /* libdw has put the folder in front of some paths already. */
    if (length == 0 || (strncmp(path, folder, length) == 0 && path[length] == '/'))
        return names_copy(names, path);
    return names_format(names, "%s/%s", folder, path);
}

static void name_inlined(struct names *names, Dwarf_Die *call, struct symbol_frame *frame)
{
    if (is_mangled(frame->system_name)) {
        names_set(names, frame, frame->system_name);
        return;
    }
    Dwarf_Die declaration = dwarf_declaration(call);
    const char **const slot = names_slot(names, declaration.addr);
    if (slot && (!*slot || **slot == '\0'))
        *slot = names_take(names, dwarf_qualified_name(&declaration, frame->system_name));
    frame->name = slot ? *slot : "";
}

static struct symbol_frame describe(struct names *names, struct dwarf_unit *unit, uint32_t scope,
                                    struct dwarf_place place)
{
    struct symbol_frame frame = {"", "", full_path(names, unit, place.file), place.line, 0};
    Dwarf_Attribute attribute;
    Dwarf_Word line;

    if (scope == NO_SCOPE)
        return frame;
    Dwarf_Die *const die = &unit->scopes.items[scope].die;
    frame.system_name = names_copy(names, dwarf_symbol_name(die) ?: "");
    if (dwarf_formudata(dwarf_attr_integrate(die, DW_AT_decl_line, &attribute), &line) == 0)
        frame.start_line = (uint32_t)line;
    return frame;
}

static bool add_frames(struct names *names, struct dwarf_unit *unit, uint64_t address,
                       symbol_frames *frames)
{
    struct dwarf_place place = dwarf_unit_line(unit, address);
    uint32_t scope = dwarf_unit_scope(unit, address);

    while (scope != NO_SCOPE && unit->scopes.items[scope].caller != NO_SCOPE) {
        struct symbol_frame frame = describe(names, unit, scope, place);
        /* A call has no name if that is in a dwz file which was not found. */
        if (frame.system_name[0] != '\0') {
            name_inlined(names, &unit->scopes.items[scope].die, &frame);
            if (!vec_push(frames, frame))
                return false;
        }
        place = dwarf_unit_call_site(unit, scope);
        scope = unit->scopes.items[scope].caller;
    }
    return vec_push(frames, describe(names, unit, scope, place));
}

/* Several units claim an inline function that each of them emitted. The linker kept the code of
 * the first, and the others may have been compiled differently. */
static struct dwarf_unit *find_unit(const struct dwarf_reader *reader, uint64_t address)
{
    struct range_search search = range_index_search(&reader->unit_ranges, address);
    const struct range *best = range_index_next(&reader->unit_ranges, &search);

    for (const struct range *other;
         best && (other = range_index_next(&reader->unit_ranges, &search));)
        if (other->value < best->value)
            best = other;
    return best ? &reader->units.items[best->value] : NULL;
}

static bool files_changed(const struct dwarf_reader *reader)
{
    return elf_file_changed(reader->file) || elf_file_changed(&reader->shared_file);
}

void dwarf_reader_lookup(struct dwarf_reader *reader, uint64_t address, symbol_frames *frames)
{
    if (!reader->file || (reader->loaded && !find_unit(reader, address)))
        return;
    if (files_changed(reader)) {
        dwarf_reader_close(reader);
        return;
    }
    fault_guard_begin();
    if (!reader->loaded)
        load(reader);
    struct dwarf_unit *const unit = find_unit(reader, address);
    if (unit && !(dwarf_unit_index(unit, reader->file, &reader->splits) &&
                  add_frames(reader->names, unit, address, frames)))
        reader->names->out_of_memory = true;
    if (unit && unit->lacks_split)
        note_lost_split(reader, unit);
    if (!fault_guard_end() || files_changed(reader)) {
        frames->count = 0;
        dwarf_reader_close(reader);
    }
}

void dwarf_reader_check(struct dwarf_reader *reader)
{
    if (!reader->file)
        return;
    fault_guard_begin();
    if (!reader->loaded)
        load(reader);
    for (size_t i = 0; i < reader->units.count && !*reader->gap; i++) {
        struct dwarf_unit *const unit = &reader->units.items[i];
        struct dwarf_split split = {0};
        if (dwarf_split_name(&unit->die) && !dwarf_split_open(&split, &reader->splits, &unit->die))
            note_lost_split(reader, unit);
        dwarf_split_close(&split);
    }
    if (!fault_guard_end())
        dwarf_reader_close(reader);
}

void dwarf_reader_close(struct dwarf_reader *reader)
{
    vec_for_each (unit, &reader->units)
        dwarf_unit_free(unit);
    vec_free(&reader->units);
    range_index_free(&reader->unit_ranges);
    dwarf_image_close(&reader->image);
    dwarf_image_close(&reader->shared_image);
    dwarf_sections_free(&reader->sections);
    dwarf_sections_free(&reader->shared_sections);
    dwarf_sections_free(&reader->splits.package);
    elf_file_close(&reader->shared_file);
    *reader = (struct dwarf_reader){0};
}
