#include "symbols/symbols.h"

#include "symbols/built_in.h"
#include "symbols/debug_files/find.h"
#include "symbols/dwarf/reader.h"
#include "symbols/plt.h"

#include <inttypes.h>

struct symbolizer {
    struct elf_file file;
    struct private_folders folders;
    struct elf_file debug_file;
    struct elf_file debugdata_file;
    void *debugdata_image;
    bool has_symtab;
    bool has_dwarf;
    struct build_id missing;

    struct elf_symbols symtab;
    struct symbol_index index;
    struct fde_table fdes;
    struct plt plt;
    struct dwarf_reader dwarf;
    struct names names;
    symbol_frames frames;
};

/* The fullest table there is: the debug file's, the file's own, or the one in .gnu_debugdata. */
static struct elf_symbols find_symtab(struct symbolizer *symbolizer)
{
    struct elf_symbols table = elf_symbols_symtab(&symbolizer->debug_file);

    if (!table.symbols)
        table = elf_symbols_symtab(&symbolizer->file);
    if (!table.symbols) {
        symbolizer->debugdata_image =
            elf_symbols_open_debugdata(&symbolizer->file, &symbolizer->debugdata_file);
        table = elf_symbols_symtab(&symbolizer->debugdata_file);
    }
    return table;
}

static bool index_symbols(struct symbolizer *symbolizer)
{
    const struct elf_symbols symtab = find_symtab(symbolizer);

    symbolizer->symtab = symtab;
    symbolizer->has_symtab = symtab.symbols != NULL;
    symbolizer->fdes.file = &symbolizer->file;
    symbolizer->plt.dynamic = elf_symbols_dynamic(&symbolizer->file);
    if (!symbol_index_add(&symbolizer->index, &symtab) ||
        !symbol_index_add(&symbolizer->index, &symbolizer->plt.dynamic) ||
        !symbol_index_sort(&symbolizer->index))
        return false;

    /* Elsewhere, a function that ends in a tail call says nothing about its target's name. */
    return strcmp(basename(symbolizer->file.path), "[vdso]") != 0 ||
           symbol_index_follow_jumps(&symbolizer->index, &symbolizer->fdes);
}

static int load(struct symbolizer *symbolizer, int fd, const char *path, uid_t owner,
                struct wick_error *err)
{
    const int status = elf_file_open(&symbolizer->file, fd, path, err);
    if (status != WICK_OK)
        return status;
    symbolizer->file.status.st_uid = owner;
    symbolizer->file.folders = &symbolizer->folders;
    if (symbolizer->file.header.e_type != ET_EXEC && symbolizer->file.header.e_type != ET_DYN)
        return wick_fail(err, WICK_ERR_FORMAT, "%s: not a program or a shared library", path);

    const struct elf_file *debug = &symbolizer->file;
    if (!elf_file_has_dwarf(debug) &&
        debug_file_find(debug, &symbolizer->debug_file, &symbolizer->missing))
        debug = &symbolizer->debug_file;
    symbolizer->debug_file.folders = &symbolizer->folders;
    symbolizer->has_dwarf = elf_file_has_dwarf(debug);
    if (symbolizer->has_dwarf)
        symbolizer->dwarf = (struct dwarf_reader){.file = debug,
                                                  .names = &symbolizer->names,
                                                  .missing = &symbolizer->missing,
                                                  .splits.program = &symbolizer->file};
    return index_symbols(symbolizer) ? WICK_OK : wick_fail_memory(err);
}

int symbolizer_open(int fd, const char *path, struct symbolizer **out, struct wick_error *err)
{
    struct stat status = {0};
    fstat(fd, &status);
    return symbolizer_open_copy(fd, path, status.st_uid, &(struct private_folders){0}, out, err);
}

int symbolizer_open_copy(int fd, const char *path, uid_t owner,
                         const struct private_folders *folders, struct symbolizer **out,
                         struct wick_error *err)
{
    *out = calloc(1, sizeof **out);
    if (!*out)
        return wick_fail_memory(err);

    (*out)->folders = private_folders_copy(folders);
    const int status = load(*out, fd, path, owner, err);
    if (status != WICK_OK) {
        symbolizer_close(*out);
        *out = NULL;
    }
    return status;
}

void symbolizer_close(struct symbolizer *symbolizer)
{
    if (!symbolizer)
        return;
    vec_free(&symbolizer->frames);
    names_free(&symbolizer->names);
    dwarf_reader_close(&symbolizer->dwarf);
    fde_table_free(&symbolizer->fdes);
    symbol_index_free(&symbolizer->index);
    elf_file_close(&symbolizer->debugdata_file);
    free(symbolizer->debugdata_image);
    elf_file_close(&symbolizer->debug_file);
    elf_file_close(&symbolizer->file);
    private_folders_close(&symbolizer->folders);
    free(symbolizer);
}

/* Names what has neither a sized symbol nor DWARF, from the code and its unwind tables. */
static void name_by_code(struct symbolizer *symbolizer, uint64_t address,
                         struct symbol_frame *frame)
{
    struct names *const names = &symbolizer->names;
    uint64_t start = address;

    if (!elf_file_changed(&symbolizer->file)) {
        const char *const target = plt_target(&symbolizer->plt, &symbolizer->index, address);
        if (target) {
            names_set(names, frame, target);
            frame->name = names_format(names, "%s@plt", frame->name);
            frame->system_name = names_format(names, "%s@plt", frame->system_name);
            return;
        }
        const char *const label =
            symbol_index_unsized(&symbolizer->index, address, &symbolizer->fdes);
        if (label) {
            names_set(names, frame, label);
            return;
        }
        const struct range fde = fde_table_before(&symbolizer->fdes, address);
        if (address < fde.end)
            start = fde.start;
    }
    frame->name = names_format(names, "%s+0x%" PRIx64, basename(symbolizer->file.path), start);
    frame->system_name = frame->name;
}

/* Clones and inlined copies of malloc are known only as __libc_malloc. */
static void prefer_public_name(struct symbolizer *symbolizer, struct symbol_frame *frame)
{
    const char *const symbol = frame->system_name;

    if (symbol[0] != '_' || frame->name[0] != '_' || is_mangled(symbol))
        return;
    const char *const alias =
        symbol_index_public_name(&symbolizer->index, symbol, symbol_stem_length(symbol));
    if (alias) {
        names_set(&symbolizer->names, frame, alias);
        frame->system_name = symbol;
    }
}

size_t symbolizer_lookup(struct symbolizer *symbolizer, uint64_t address,
                         const struct symbol_frame **frames)
{
    symbol_frames *const found = &symbolizer->frames;

    found->count = 0;
    symbolizer->names.out_of_memory = false;
    dwarf_reader_lookup(&symbolizer->dwarf, address, found);
    if (found->count == 0 && !vec_push(found, (struct symbol_frame){"", "", "", 0, 0}))
        return 0;

    /* A symbol comes before DWARF, which knows malloc only as __libc_malloc. */
    struct symbol_frame *const physical = &found->items[found->count - 1];
    const char *const in_dwarf = physical->system_name[0] != '\0' ? physical->system_name : NULL;
    const char *const symbol =
        symbol_index_sized(&symbolizer->index, address, in_dwarf) ?: in_dwarf;
    if (symbol)
        names_set(&symbolizer->names, physical, symbol);
    else
        name_by_code(symbolizer, address, physical);

    vec_for_each (frame, found)
        prefer_public_name(symbolizer, frame);
    *frames = found->items;
    return symbolizer->names.out_of_memory ? 0 : found->count;
}

const char *symbolizer_variable(struct symbolizer *symbolizer, uint64_t address)
{
    struct names *const names = &symbolizer->names;
    struct symbol_frame named;
    uint64_t offset = 0;
    const char *const symbol =
        elf_symbols_variable(&symbolizer->symtab, address, &offset)
            ?: elf_symbols_variable(&symbolizer->plt.dynamic, address, &offset);

    if (!symbol)
        return NULL;
    names->out_of_memory = false;
    names_set(names, &named, symbol);
    if (offset != 0)
        named.name = names_format(names, "%s+0x%" PRIx64, named.name, offset);
    return names->out_of_memory ? NULL : named.name;
}

const char *symbolizer_unseen_allocator(struct symbolizer *symbolizer)
{
    const struct built_in found = built_in_find(&symbolizer->file);
    return found.reports_heap || found.sanitizer ? NULL : found.allocator;
}

struct build_id symbolizer_missing(const struct symbolizer *symbolizer)
{
    return symbolizer->missing;
}

const char *symbolizer_gap(const struct symbolizer *symbolizer)
{
    return *symbolizer->dwarf.gap ? symbolizer->dwarf.gap : NULL;
}

const char *symbolizer_find_gap(struct symbolizer *symbolizer)
{
    dwarf_reader_check(&symbolizer->dwarf);
    return symbolizer_gap(symbolizer);
}

bool symbolizer_has_symtab(const struct symbolizer *symbolizer)
{
    return symbolizer->has_symtab;
}

bool symbolizer_has_dwarf(const struct symbolizer *symbolizer)
{
    return symbolizer->has_dwarf;
}
