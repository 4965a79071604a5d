#include "probe/rebind.h"

#include "probe/arch.h"
#include "probe/lookup.h"
#include "probe/probe.h"
#include "probe/stack/objects.h"
#include "sys/raw_syscall.h"

#include <string.h>
#include <sys/mman.h>

struct job {
    const struct link_map *library;
    const struct rebinding *rebindings;
    size_t count;
    uintptr_t lowest, highest; /* Of the functions that are replaced. */
    bool has_references, has_failed;
    uintptr_t open_page; /* One that has been made writable, or 0. */
    int open_protection;
};

static int protection_of(const struct dl_phdr_info *object, uintptr_t address)
{
    int protection = PROT_READ;
    for (size_t i = 0; i < object->dlpi_phnum; i++) {
        const Elf64_Phdr *segment = &object->dlpi_phdr[i];
        const uintptr_t start = object->dlpi_addr + segment->p_vaddr;
        const uintptr_t end = start + segment->p_memsz;
        if (segment->p_type == PT_GNU_RELRO && address >= page_round_down(start) &&
            address < page_round_down(end))
            return PROT_READ;
        if (segment->p_type == PT_LOAD && address >= start && address < end)
            protection |= (segment->p_flags & PF_W ? PROT_WRITE : 0) |
                          (segment->p_flags & PF_X ? PROT_EXEC : 0);
    }
    return protection;
}

static void close_page(struct job *job)
{
    if (job->open_page != 0)
        raw_syscall(SYS_mprotect, job->open_page, page_bytes(), job->open_protection);
    job->open_page = 0;
}

static void write_word(struct job *job, const struct dl_phdr_info *object, uint64_t *word,
                       uint64_t value)
{
    const int protection = protection_of(object, (uintptr_t)word);
    const uintptr_t page = page_round_down((uintptr_t)word);
    if (*word == value)
        return;
    if (!(protection & PROT_WRITE) && page != job->open_page) {
        close_page(job);
        if (((protection & PROT_EXEC) && (probe.settings.forbidden & CALLS_TO_PATCH_CODE)) ||
            raw_syscall(SYS_mprotect, page, page_bytes(), protection | PROT_WRITE) != 0) {
            job->has_failed = true;
            return;
        }
        job->open_page = page;
        job->open_protection = protection;
    }
    __atomic_store_n(word, value, __ATOMIC_RELEASE);
}

static void rebind_reference(struct job *job, const struct dl_phdr_info *object, const char *name,
                             uint64_t *slot)
{
    for (size_t i = 0; i < job->count; i++) {
        const struct rebinding *rebinding = &job->rebindings[i];
        if (*rebinding->real && *slot == (uintptr_t)*rebinding->real &&
            memcmp(name, rebinding->name, strlen(rebinding->name) + 1) == 0)
            write_word(job, object, slot, (uintptr_t)rebinding->hook);
    }
}

static void visit_references(struct job *job, const struct dl_phdr_info *object,
                             const Elf64_Dyn *entries, int64_t table_tag, int64_t size_tag,
                             size_t first)
{
    const uintptr_t bias = object->dlpi_addr;
    const Elf64_Rela *references = lookup_dynamic_table(entries, bias, table_tag);
    const Elf64_Sym *symbols = lookup_dynamic_table(entries, bias, DT_SYMTAB);
    const char *names = lookup_dynamic_table(entries, bias, DT_STRTAB);
    const size_t count =
        references ? lookup_dynamic_value(entries, size_tag) / sizeof *references : 0;

    for (size_t i = first; i < count; i++) {
        const uint32_t type = ELF64_R_TYPE(references[i].r_info);
        const Elf64_Sym *symbol = &symbols[ELF64_R_SYM(references[i].r_info)];
        uint64_t *const slot = (uint64_t *)(bias + references[i].r_offset);
        if ((type == ARCH_R_JUMP_SLOT || type == ARCH_R_GLOB_DAT || type == ARCH_R_ADDRESS) &&
            (uintptr_t)slot % sizeof *slot == 0 && *slot >= job->lowest && *slot <= job->highest)
            rebind_reference(job, object, names + symbol->st_name, slot);
    }
}

static int visit_object(struct dl_phdr_info *object, size_t size, void *context)
{
    (void)size;
    struct job *const job = context;
    const Elf64_Dyn *entries = NULL;
    for (size_t i = 0; i < object->dlpi_phnum; i++)
        if (object->dlpi_phdr[i].p_type == PT_DYNAMIC)
            entries = (const Elf64_Dyn *)(object->dlpi_addr + object->dlpi_phdr[i].p_vaddr);

    if (job->has_references) {
        visit_references(job, object, entries, DT_RELA, DT_RELASZ,
                         lookup_dynamic_value(entries, DT_RELACOUNT));
        visit_references(job, object, entries, DT_JMPREL, DT_PLTRELSZ, 0);
    }
    for (size_t i = 0; entries == job->library->l_ld && i < job->count; i++) {
        const struct rebinding *rebinding = &job->rebindings[i];
        const uint64_t value = (uintptr_t)*rebinding->real - object->dlpi_addr;
        for (Elf64_Sym *symbol; *rebinding->real && !job->has_failed &&
                                (symbol = lookup_symbol(job->library, rebinding->name, value));)
            write_word(job, object, &symbol->st_value,
                       (uintptr_t)rebinding->hook - object->dlpi_addr);
    }
    return 0;
}

/* dl_iterate_phdr sees only its caller's namespace. A library's ELF header is at its bias. */
static void visit_library(const struct link_map *library, struct job *job)
{
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)library->l_addr;
    struct found_object found;
    if (real_functions._dl_find_object
            ? objects_find((uintptr_t)library->l_ld, &found) && found.start == header
            : header != NULL)
        visit_object(&(struct dl_phdr_info){.dlpi_addr = library->l_addr,
                                            .dlpi_phdr = (const Elf64_Phdr *)((const char *)header +
                                                                              header->e_phoff),
                                            .dlpi_phnum = header->e_phnum},
                     0, job);
}

bool rebind(const struct link_map *library, const struct rebinding *rebindings, size_t count,
            enum rebind_scope scope)
{
    struct job job = {library, rebindings, count, .lowest = UINTPTR_MAX,
                      .has_references = scope != REBIND_NOBODY};
    for (size_t i = 0; i < count; i++) {
        const Elf64_Sym *symbol =
            lookup_symbol(library, rebindings[i].name, LOOKUP_DEFAULT_VERSION);
        const uintptr_t address = symbol ? library->l_addr + symbol->st_value : 0;
        if (!symbol || address == (uintptr_t)rebindings[i].hook) /* As after unhook.h. */
            continue;
        *rebindings[i].real = (void *)address;
        job.lowest = address < job.lowest ? address : job.lowest;
        job.highest = address > job.highest ? address : job.highest;
    }
    if (job.highest != 0 && scope != REBIND_NAMESPACE)
        lookup_visit_objects(visit_object, &job);
    const struct link_map *object = scope == REBIND_NAMESPACE ? library : NULL;
    while (object && object->l_prev)
        object = object->l_prev;
    for (; object; object = object->l_next)
        visit_library(object, &job);
    close_page(&job);
    return !job.has_failed;
}
