/* contents.c: what an ELF file will give in a profile. */
#include "doctor/checkup.h"

#include "base/debug_package.h"
#include "proc/thread.h"
#include "profile/runtimes.h"
#include "symbols/built_in.h"
#include "symbols/fde_table.h"
#include "symbols/symbols.h"

#include <stdio.h>
#include <unistd.h>

static bool is_go(const struct elf_file *file)
{
    return elf_file_section(file, ".go.buildinfo");
}

static void check_heap(struct checkup *checkup, const struct elf_file *file)
{
    const struct built_in found = built_in_find(file);
    const bool is_library = !elf_file_segment(file, PT_INTERP) || elf_file_dynamic(file, DT_SONAME);

    if (found.sanitizer)
        checkup_limit(checkup, "sanitizer", "Build it without -fsanitize.",
                      "built with %s, so its heap is not recorded", found.sanitizer);
    else if (is_go(file))
        checkup_limit(checkup, "allocator", "Use runtime/pprof for that; wick reads its files.",
                      "Go's own heap is not seen, only that of C code");
    else if (is_library)
        return;
    else if (found.allocator && found.reports_heap)
        checkup_ok(checkup, "allocator", "%s is built in, and reports to wick", found.allocator);
    else if (found.allocator)
        checkup_limit(checkup, "allocator", BUILT_IN_ALLOCATOR_FIX,
                      "%s is built in, so its blocks are missing from the heap", found.allocator);
    else
        checkup_ok(checkup, "allocator", "found none built in, and no sanitizer");
}

static void check_names(struct checkup *checkup, struct symbolizer *symbolizer, const char *path)
{
    if (symbolizer_has_symtab(symbolizer) || symbolizer_has_dwarf(symbolizer))
        checkup_ok(checkup, "symbols", "functions have names");
    else
        checkup_limit(checkup, "symbols", debug_package_advise(path).text,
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

static void check_runtime(struct checkup *checkup, const char *path, pid_t pid)
{
    const struct runtime *runtime = runtime_find(path);
    char map[64];
    snprintf(map, sizeof map, "/proc/%d/root/tmp/perf-%d.map", pid,
             pid ? remote_thread_inner_id(pid, pid) : 0);
    if (runtime && pid && access(map, F_OK) == 0)
        checkup_ok(checkup, "runtime", "%s names the code that it compiles", runtime->name);
    else if (runtime)
        checkup_limit(
            checkup, "runtime", runtime->cure,
            "unless %s is told to name the code that it compiles, that shows as [generated code]",
            runtime->name);
}

void checkup_contents(struct checkup *checkup, int fd, const char *path, pid_t pid)
{
    struct elf_file file = {0};
    struct symbolizer *symbolizer = NULL;
    struct wick_error err;
    if (symbolizer_open(fd, path, &symbolizer, &err) == WICK_OK &&
        elf_file_open(&file, fd, path, &err) == WICK_OK) {
        check_names(checkup, symbolizer, path);
        check_unwinding(checkup, &file);
        check_build_id(checkup, &file.build_id);
        check_heap(checkup, &file);
        check_runtime(checkup, path, pid);
    } else {
        checkup_limit(checkup, "symbols", "Build or install it again.", "%s", err.message);
    }
    elf_file_close(&file);
    symbolizer_close(symbolizer);
}
