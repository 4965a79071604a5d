/* From glibc 2.35 on, the loader answers. Before, its list is read through the kernel, since any
 * entry but the one that is wanted may be freed meanwhile. */
#include "probe/stack/objects.h"

#include "probe/probe.h"
#include "sys/image.h"

#include <sys/uio.h>

enum { MAX_SEGMENTS = 16, RECENT_OBJECTS = 256, RECENT_SHIFT = 16 };

/* Guesses, by address. */
static const struct link_map *_Atomic recent[RECENT_OBJECTS] PROBE_TABLE;

/* Not by the pid, since the main thread may have ended. */
static bool copy(void *out, const void *from, size_t size)
{
    const struct iovec local = {out, size}, remote = {(void *)from, size};
    return raw_syscall(SYS_process_vm_readv, raw_syscall(SYS_gettid), &local, 1, &remote, 1, 0) ==
           (long)size;
}

/* Whether the entry is in the list, and describes an object that has a segment at `pc`. A library's
 * ELF header is at its bias, and its dynamic section after its code. */
static bool holds(const struct link_map *object, const struct link_map *entry, uint64_t pc)
{
    const struct link_map *linked = NULL;
    struct {
        Elf64_Ehdr header;
        Elf64_Phdr segments[MAX_SEGMENTS];
    } elf = {0};
    if (pc < entry->l_addr || pc >= (uintptr_t)entry->l_ld || !entry->l_prev ||
        !copy(&linked, &entry->l_prev->l_next, sizeof(void *)) || linked != object ||
        !copy(&elf, (const void *)entry->l_addr, sizeof elf) || !image_is_native(&elf.header) ||
        elf.header.e_phoff != sizeof elf.header)
        return false;

    bool has_code = false, has_dynamic = false;
    for (size_t i = 0; i < elf.header.e_phnum && i < MAX_SEGMENTS; i++) {
        const Elf64_Phdr *segment = &elf.segments[i];
        const uint64_t start = entry->l_addr + segment->p_vaddr;
        has_code |= segment->p_type == PT_LOAD && pc - start < segment->p_memsz;
        has_dynamic |= segment->p_type == PT_DYNAMIC && start == (uintptr_t)entry->l_ld;
    }
    return has_code && has_dynamic;
}

bool objects_find(uint64_t pc, struct found_object *found)
{
    if (real_functions._dl_find_object)
        return real_functions._dl_find_object(pc, found) == 0;

    const struct link_map *_Atomic *const guess = &recent[(pc >> RECENT_SHIFT) % RECENT_OBJECTS];
    const struct link_map *object = *guess;
    struct link_map entry = {0};
    if (!object || !copy(&entry, object, sizeof entry) || !holds(object, &entry, pc)) {
        object = _r_debug.r_map;
        for (size_t steps = 0;; object = entry.l_next) {
            if (!object || ++steps > ARENA_MAX_MODULES || !copy(&entry, object, sizeof entry))
                return false;
            if (holds(object, &entry, pc))
                break;
        }
        *guess = object;
    }
    *found = (struct found_object){.start = (const void *)entry.l_addr, .object = object};
    return true;
}
