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

static void note_unreadable_unit(struct dwarf_reader *reader)
{
    note_gap(reader, "is damaged or too new for libdw, so it lacks lines and inlined functions");
}

static void note_lost_split(struct dwarf_reader *reader, Dwarf_Die *skeleton)
{
    note_gap(reader,
             "is partly in %.100s, which is missing or from another build, so it lacks inlined "
             "functions",
             basename(dwarf_split_name(skeleton) ?: ""));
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
    if (!dwarf_unit_list_read(&reader->list, reader->image.dwarf, &reader->sections, reader->file))
        reader->names->out_of_memory = true;
    if (reader->list.is_cut)
        note_unreadable_unit(reader);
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

static bool open_die(struct dwarf_reader *reader, const struct listed_unit *listed, Dwarf_Die *die)
{
    if (dwarf_offdie(reader->image.dwarf, listed->die_offset, die))
        return true;
    note_unreadable_unit(reader);
    return false;
}

/* Or NULL. */
static struct dwarf_unit *find_unit(struct dwarf_reader *reader, uint64_t address)
{
    struct listed_unit *const listed = dwarf_unit_list_find(&reader->list, address);
    Dwarf_Die die;
    if (!listed || listed->unit || !open_die(reader, listed, &die))
        return listed ? listed->unit : NULL;
    listed->unit = malloc(sizeof *listed->unit);
    if (listed->unit)
        *listed->unit = (struct dwarf_unit){.die = die};
    else
        reader->names->out_of_memory = true;
    return listed->unit;
}

static bool files_changed(const struct dwarf_reader *reader)
{
    return elf_file_changed(reader->file) || elf_file_changed(&reader->shared_file);
}

void dwarf_reader_lookup(struct dwarf_reader *reader, uint64_t address, symbol_frames *frames)
{
    if (!reader->file || (reader->loaded && !dwarf_unit_list_find(&reader->list, address)))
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
        note_lost_split(reader, &unit->die);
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
    for (size_t i = 0; i < reader->list.units.count && !*reader->gap; i++) {
        Dwarf_Die die;
        struct dwarf_split split = {0};
        if (open_die(reader, &reader->list.units.items[i], &die) && dwarf_split_name(&die) &&
            !dwarf_split_open(&split, &reader->splits, &die))
            note_lost_split(reader, &die);
        dwarf_split_close(&split);
    }
    if (!fault_guard_end())
        dwarf_reader_close(reader);
}

void dwarf_reader_close(struct dwarf_reader *reader)
{
    dwarf_unit_list_free(&reader->list);
    dwarf_image_close(&reader->image);
    dwarf_image_close(&reader->shared_image);
    dwarf_sections_free(&reader->sections);
    dwarf_sections_free(&reader->shared_sections);
    dwarf_sections_free(&reader->splits.package);
    elf_file_close(&reader->shared_file);
    *reader = (struct dwarf_reader){0};
}
