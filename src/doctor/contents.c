/* contents.c: what an ELF file will give in a profile. */
#include "doctor/checkup.h"

#include "symbols/debug_file.h"
#include "symbols/elf_symbols.h"
#include "symbols/fde_table.h"
#include "symbols/symbols.h"

/* Each table that the file or its debug file has. */
struct tables {
    struct elf_symbols items[3];
};

static bool has_symbol(const struct tables *tables, const char *name, bool must_be_defined)
{
    for (size_t t = 0; t < ARRAY_COUNT(tables->items); t++) {
        const struct elf_symbols *const table = &tables->items[t];
        GElf_Sym symbol;
        for (int i = 0; table->symbols && gelf_getsym(table->symbols, i, &symbol); i++) {
            const char *const found = elf_string(table->strings, symbol.st_name);
            if (found && strcmp(found, name) == 0 &&
                (!must_be_defined || symbol.st_shndx != SHN_UNDEF))
                return true;
        }
    }
    return false;
}

/* The text comes in two parts so that wick's own file does not hold it. */
static bool has_text(const struct elf_file *file, char first, const char *rest)
{
    const struct elf_section *const section = elf_file_section(file, ".rodata");
    const Elf_Data *const data = section ? elf_file_section_data(file, section) : NULL;
    if (!data || !data->d_buf)
        return false;
    const char *const end = (const char *)data->d_buf + data->d_size;
    for (const char *at = data->d_buf; end - at > 1;) {
        at = memmem(at + 1, (size_t)(end - at - 1), rest, strlen(rest));
        if (!at || at[-1] == first)
            return at != NULL;
    }
    return false;
}

/* A stripped file is told by the allocator's messages. */
static const char *find_allocator(const struct elf_file *file, const struct tables *tables)
{
    static const struct {
        const char *name, *symbols[3];
        char first;
        const char *rest;
    } allocators[] = {
        {"jemalloc", {"je_malloc", "_rjem_malloc", "mallocx"}, '<', "jemalloc>: Error in "},
        {"tcmalloc", {"tc_malloc", "TCMallocInternalMalloc"}, 'T', "CMALLOC_RELEASE_RATE"},
        {"mimalloc", {"mi_malloc", "mi_malloc_aligned"}, 'm', "imalloc: warning: "},
    };
    for (size_t i = 0; i < ARRAY_COUNT(allocators); i++) {
        for (size_t k = 0; k < ARRAY_COUNT(allocators[i].symbols) && allocators[i].symbols[k]; k++)
            if (has_symbol(tables, allocators[i].symbols[k], true))
                return allocators[i].name;
        if (has_text(file, allocators[i].first, allocators[i].rest))
            return allocators[i].name;
    }
    return has_symbol(tables, "malloc", true) ? "a malloc of its own" : NULL;
}

static const char *find_sanitizer(const struct tables *tables)
{
    /* The others include LeakSanitizer, so it is last. */
    static const char *const sanitizers[][2] = {
        {"__asan_init", "AddressSanitizer"}, {"__hwasan_init", "HWAddressSanitizer"},
        {"__tsan_init", "ThreadSanitizer"},  {"__msan_init", "MemorySanitizer"},
        {"__lsan_init", "LeakSanitizer"},
    };
    for (size_t i = 0; i < ARRAY_COUNT(sanitizers); i++)
        if (has_symbol(tables, sanitizers[i][0], false))
            return sanitizers[i][1];
    return NULL;
}

static bool is_go(const struct elf_file *file)
{
    return elf_file_section(file, ".go.buildinfo");
}

static void check_heap(struct checkup *checkup, const struct elf_file *file)
{
    struct elf_file debug = {0};
    const struct elf_symbols symtab = elf_symbols_symtab(file);
    if (!symtab.symbols)
        debug_file_find(file, &debug, NULL);
    const struct tables tables = {{symtab, elf_symbols_dynamic(file), elf_symbols_symtab(&debug)}};
    const char *const sanitizer = find_sanitizer(&tables);
    const char *const allocator = find_allocator(file, &tables);
    const bool is_library = !elf_file_segment(file, PT_INTERP) || elf_file_dynamic(file, DT_SONAME);
    elf_file_close(&debug);

    if (sanitizer)
        checkup_limit(checkup, "sanitizer", "Build it without -fsanitize.",
                      "built with %s, so its heap is not recorded", sanitizer);
    else if (is_go(file))
        checkup_limit(checkup, "allocator", "Use runtime/pprof for that; wick reads its files.",
                      "Go's own heap is not seen, only that of C code");
    else if (is_library)
        return;
    else if (allocator)
        checkup_limit(checkup, "allocator", "Link the allocator as a shared library.",
                      "%s is built in, so its blocks are missing from the heap", allocator);
    else
        checkup_ok(checkup, "allocator", "found none built in, and no sanitizer");
}

static void check_names(struct checkup *checkup, struct symbolizer *symbolizer)
{
    if (symbolizer_has_symtab(symbolizer) || symbolizer_has_dwarf(symbolizer))
        checkup_ok(checkup, "symbols", "functions have names");
    else
        checkup_limit(checkup, "symbols",
                      "Install its debug symbols, set DEBUGINFOD_URLS, or do not strip it.",
                      "stripped, so only exported functions have names");
    const char *const gap = symbolizer_find_gap(symbolizer);
    if (gap)
        checkup_limit(
            checkup, "debug-info",
            "Put its debug files beside it or in WICK_DEBUG_DIRS, or build it with a plain -g.",
            "%s", gap);
    else if (symbolizer_has_dwarf(symbolizer))
        checkup_ok(checkup, "debug-info", "files, lines and inlined functions are known");
    else
        checkup_limit(checkup, "debug-info", "Build it with -g, or install its debug symbols.",
                      "none, so there are no lines or inlined functions");
}

/* The share of the code that unwind entries cover, from evenly spread addresses. An index alone
 * proves little, since the linker's start-up code brings one. */
static int covered_percent(const struct elf_file *file)
{
    enum { N_PROBES = 100 };
    const struct elf_section *const code = elf_file_section(file, ".text");
    if (!code)
        return N_PROBES;
    struct fde_table table = {.file = file};
    int n_covered = 0;
    for (uint64_t i = 0; i < N_PROBES; i++) {
        const uint64_t address = code->header.sh_addr + code->header.sh_size * i / N_PROBES;
        n_covered += address < fde_table_before(&table, address).end;
    }
    fde_table_free(&table);
    return n_covered;
}

static void check_unwinding(struct checkup *checkup, const struct elf_file *file)
{
    /* The start-up code and padding that have no entries can be most of a tiny program. */
    enum { USUAL_PERCENT = 50, TINY_CODE_BYTES = 1024 };
    const struct elf_section *const code = elf_file_section(file, ".text");
    /* The probe needs the linker's index. The agent makes its own, for a static program. */
    const bool has_index =
        elf_file_segment(file, PT_GNU_EH_FRAME) || !elf_file_segment(file, PT_DYNAMIC);
    const int percent = has_index ? covered_percent(file) : 0;
    if (is_go(file))
        checkup_ok(checkup, "unwinding", "Go code keeps frame pointers");
    else if (percent >= USUAL_PERCENT ||
             (percent > 0 && code && code->header.sh_size < TINY_CODE_BYTES))
        checkup_ok(checkup, "unwinding", "has unwind tables");
    else
        checkup_limit(checkup, "unwinding",
                      "Build it with -fasynchronous-unwind-tables, and link with --eh-frame-hdr.",
                      "unwind tables cover about %d%% of its code, so some stacks may be cut short",
                      percent);
}

static void check_build_id(struct checkup *checkup, const struct build_id *id)
{
    char hex[BUILD_ID_HEX_BYTES];
    build_id_hex(id, hex);
    if (id->size > 0)
        checkup_ok(checkup, "build-id", "%s", hex);
    else
        checkup_limit(checkup, "build-id", "Link it with -Wl,--build-id.",
                      "none, so its profiles cannot be matched with debug files later");
}

void checkup_contents(struct checkup *checkup, int fd, const char *path)
{
    struct elf_file file = {0};
    struct symbolizer *symbolizer = NULL;
    struct wick_error err;
    if (symbolizer_open(fd, path, &symbolizer, &err) == WICK_OK &&
        elf_file_open(&file, fd, path, &err) == WICK_OK) {
        check_names(checkup, symbolizer);
        check_unwinding(checkup, &file);
        check_build_id(checkup, &file.build_id);
        check_heap(checkup, &file);
    } else {
        checkup_limit(checkup, "symbols", "Build or install it again.", "%s", err.message);
    }
    elf_file_close(&file);
    symbolizer_close(symbolizer);
}
