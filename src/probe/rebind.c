#include "probe/rebind.h"

#include "probe/arch.h"
#include "probe/lookup.h"
#include "probe/probe.h"
#include "sys/raw_syscall.h"

#include <string.h>
#include <sys/mman.h>

struct job {
    const struct link_map *library;
    const struct rebinding *rebindings;
    size_t count;
    uintptr_t lowest, highest; /* Of the functions that are replaced. */
    bool has_failed;
};

static int protection_of(const struct dl_phdr_info *object, uintptr_t address)
{
    const uintptr_t page_mask = ~(uintptr_t)(PAGE_BYTES - 1);
    int protection = PROT_READ;
    for (size_t i = 0; i < object->dlpi_phnum; i++) {
        const Elf64_Phdr *segment = &object->dlpi_phdr[i];
        const uintptr_t start = object->dlpi_addr + segment->p_vaddr;
        const uintptr_t end = start + segment->p_memsz;
        if (segment->p_type == PT_GNU_RELRO && address >= (start & page_mask) &&
            address < (end & page_mask))
            return PROT_READ;
        if (segment->p_type == PT_LOAD && address >= start && address < end)
            protection |= (segment->p_flags & PF_W ? PROT_WRITE : 0) |
                          (segment->p_flags & PF_X ? PROT_EXEC : 0);
    }
    return protection;
}

static void write_word(struct job *job, const struct dl_phdr_info *object, uint64_t *word,
                       uint64_t value)
{
    const int protection = protection_of(object, (uintptr_t)word);
    const uintptr_t page = (uintptr_t)word & ~(uintptr_t)(PAGE_BYTES - 1);
    if (*word == value)
        return;
    if (protection & PROT_WRITE) {
        *word = value;
    } else if (!((protection & PROT_EXEC) && (probe.settings.forbidden & CALLS_TO_PATCH_CODE)) &&
               raw_syscall(SYS_mprotect, page, PAGE_BYTES, protection | PROT_WRITE) == 0) {
        *word = value;
        raw_syscall(SYS_mprotect, page, PAGE_BYTES, protection);
    } else {
        job->has_failed = true;
    }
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

/* Not C++ names: a program may have replaced operator new for the library too. */
static void bind_to_itself(struct job *job, const struct dl_phdr_info *object, const char *name,
                           const Elf64_Sym *symbol, uint64_t *slot)
{
    static const char *const stems[] = {"alloc", "memalign", "free"};
    if (symbol->st_shndx == SHN_UNDEF || ELF64_ST_TYPE(symbol->st_info) != STT_FUNC ||
        name[0] == '_')
        return;
    for (size_t i = 0; i < sizeof stems / sizeof *stems; i++)
        if (strstr(name, stems[i]))
            write_word(job, object, slot, object->dlpi_addr + symbol->st_value);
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
        if ((type != ARCH_R_JUMP_SLOT && type != ARCH_R_GLOB_DAT && type != ARCH_R_ADDRESS) ||
            (uintptr_t)slot % sizeof *slot != 0)
            continue;
        if (entries != job->library->l_ld) {
            if (*slot >= job->lowest && *slot <= job->highest)
                rebind_reference(job, object, names + symbol->st_name, slot);
        } else if (type != ARCH_R_ADDRESS && !lookup_is_libc(job->library)) {
            bind_to_itself(job, object, names + symbol->st_name, symbol, slot);
        }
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

    visit_references(job, object, entries, DT_RELA, DT_RELASZ,
                     lookup_dynamic_value(entries, DT_RELACOUNT));
    visit_references(job, object, entries, DT_JMPREL, DT_PLTRELSZ, 0);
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

bool rebind(const struct link_map *library, const struct rebinding *rebindings, size_t count)
{
    struct job job = {library, rebindings, count, UINTPTR_MAX, 0, false};
    for (size_t i = 0; i < count; i++) {
        const Elf64_Sym *symbol =
            lookup_symbol(library, rebindings[i].name, LOOKUP_DEFAULT_VERSION);
        if (!symbol)
            continue;
        const uintptr_t address = library->l_addr + symbol->st_value;
        *rebindings[i].real = (void *)address;
        job.lowest = address < job.lowest ? address : job.lowest;
        job.highest = address > job.highest ? address : job.highest;
    }
    if (job.highest != 0)
        lookup_visit_objects(visit_object, &job);
    return !job.has_failed;
}
