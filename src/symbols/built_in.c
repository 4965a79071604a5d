#include "symbols/built_in.h"

#include "base/vec.h"
#include "symbols/debug_files/find.h"
#include "symbols/elf_symbols.h"

#include <string.h>
#include <sys/param.h>

/* Each table that the file or its debug file has. */
struct tables {
    struct elf_symbols items[3];
};

static bool has_symbol(const struct tables *tables, const char *name, bool must_be_defined)
{
    for (size_t t = 0; t < ARRAY_COUNT(tables->items); t++) {
        const struct elf_symbols *const table = &tables->items[t];
        GElf_Sym symbol;
        if (!table->strings || !table->strings->d_buf ||
            !memmem(table->strings->d_buf, table->strings->d_size, name, strlen(name) + 1))
            continue;

        for (int i = 0; table->symbols && gelf_getsym(table->symbols, i, &symbol); i++) {
            const char *const found = elf_string(table->strings, symbol.st_name);
            if (found && strcmp(found, name) == 0 &&
                (!must_be_defined || symbol.st_shndx != SHN_UNDEF))
                return true;
        }
    }
    return false;
}

/* A stripped file is told by its texts. Each is in two parts, so that wick's own file lacks it. */
enum text { OF_JEMALLOC, OF_TCMALLOC, OF_MIMALLOC, OF_HEAP_ADD, OF_HEAP_WRAP };
static const struct {
    char first;
    const char *rest;
} texts[] = {[OF_JEMALLOC] = {'<', "jemalloc>: Error in "},
             [OF_TCMALLOC] = {'T', "CMALLOC_RELEASE_RATE"},
             [OF_MIMALLOC] = {'m', "imalloc: warning: "},
             [OF_HEAP_ADD] = {'w', "ick_heap_add"},
             [OF_HEAP_WRAP] = {'w', "ick_heap_wrap"}};

/* Returns the first from `first` to `last` that is met, or -1. The section is read in pieces, since
 * fresh memory for all of a large one would cost more than the search. */
static int find_text(const struct elf_file *file, enum text first, enum text last)
{
    enum { OVERLAP_BYTES = 32 };
    const struct elf_section *const section = elf_file_section(file, ".rodata");
    char piece[64 << 10];
    if (!section || section->header.sh_type != SHT_PROGBITS)
        return -1;
    for (uint64_t done = 0; done < section->header.sh_size; done += sizeof piece - OVERLAP_BYTES) {
        const size_t size = MIN(sizeof piece, section->header.sh_size - done);
        if (!elf_file_read_offset(file, section->header.sh_offset + done, piece, size))
            return -1;
        for (enum text i = first; i <= last; i++)
            for (const char *at = piece; (at = memmem(at + 1, (size_t)(piece + size - at - 1),
                                                      texts[i].rest, strlen(texts[i].rest)));)
                if (at[-1] == texts[i].first)
                    return (int)i;
    }
    return -1;
}

static const char *find_allocator(const struct elf_file *file, const struct tables *tables)
{
    static const struct {
        const char *name, *symbols[3];
    } allocators[] = {
        [OF_JEMALLOC] = {"jemalloc", {"je_malloc", "_rjem_malloc", "mallocx"}},
        [OF_TCMALLOC] = {"tcmalloc", {"tc_malloc", "TCMallocInternalMalloc"}},
        [OF_MIMALLOC] = {"mimalloc", {"mi_malloc", "mi_malloc_aligned"}},
    };
    for (size_t i = 0; i < ARRAY_COUNT(allocators); i++)
        for (size_t k = 0; k < ARRAY_COUNT(allocators[i].symbols) && allocators[i].symbols[k]; k++)
            if (has_symbol(tables, allocators[i].symbols[k], true))
                return allocators[i].name;
    const int found = find_text(file, OF_JEMALLOC, OF_MIMALLOC);
    if (found >= 0)
        return allocators[found].name;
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

struct built_in built_in_find(const struct elf_file *file)
{
    struct elf_file debug = {0};
    const struct elf_symbols symtab = elf_symbols_symtab(file);
    if (!symtab.symbols)
        debug_file_find(file, &debug, NULL);
    const struct tables tables = {{symtab, elf_symbols_dynamic(file), elf_symbols_symtab(&debug)}};
    struct built_in found = {find_allocator(file, &tables), find_sanitizer(&tables), false};
    found.reports_heap = found.allocator && (has_symbol(&tables, "wick_heap_add", false) ||
                                             find_text(file, OF_HEAP_ADD, OF_HEAP_WRAP) >= 0);
    elf_file_close(&debug);
    return found;
}
