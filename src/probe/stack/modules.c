#include "probe/stack/modules.h"

#include "probe/lookup.h"
#include "probe/probe.h"
#include "probe/real.h"
#include "probe/stack/objects.h"
#include "protocol/message.h"

#include <fcntl.h>
#include <link.h>
#include <string.h>
#include <sys/auxv.h>

enum { MAX_PERMANENT = 1024, NEIGHBOURS = 8 };

struct loaded {
    struct unwind_module module; /* It covers only the code. */
    uint64_t start, end;
    const Elf64_Phdr *segments;
    size_t n_segments;
    const char *path;
    struct image_identity identity;
};

struct known {
    _Atomic uint64_t key;          /* A hash of the identity and the path; 0 if the id is free. */
    _Atomic uint32_t published_in; /* The generation of the arena that has its record. */
    /* Where it was sampled, while the agent may not have opened its file yet; or 0. */
    _Atomic uint64_t handover_pc;
};

static struct known known[ARENA_MAX_MODULES] PROBE_TABLE; /* By id. */
static _Atomic bool any_awaits_handover;
static _Atomic uint64_t handover_position; /* In the ring: the end of the last such record. */

static struct loaded permanent[MAX_PERMANENT] PROBE_TABLE; /* Sorted by address. */
static size_t n_permanent;
/* Their first addresses, packed for a search that finds the processor's caches cold. */
static uint64_t permanent_starts[MAX_PERMANENT] PROBE_TABLE;
static uint64_t vdso_start;
static char executable_path[ARENA_PATH_BYTES] PROBE_TABLE;
static char probe_path[ARENA_PATH_BYTES] PROBE_TABLE;

/* A module with a frame on the stack stays loaded, but a guessed address can point into one that
 * another thread is unloading. Each side raises its count and then looks at the other's. */
static _Atomic int unloading, guessing;

static const uint8_t *view_memory(void *bias, const Elf64_Phdr *segment, size_t size)
{
    (void)size;
    return (const uint8_t *)((uintptr_t)bias + segment->p_vaddr);
}

static uint16_t number(const struct loaded *loaded)
{
    const uint64_t contents = image_hash(0, &loaded->identity, sizeof loaded->identity);
    const uint64_t key = image_hash(contents, loaded->path, strlen(loaded->path)) | 1;

    for (size_t id = 1; id < ARENA_MAX_MODULES; id++) {
        uint64_t held = atomic_load_explicit(&known[id].key, memory_order_relaxed);
        if (held == 0 && atomic_compare_exchange_strong(&known[id].key, &held, key))
            held = key;
        if (held == key)
            return (uint16_t)id;
    }
    return 0;
}

/* Returns false if every id is taken. */
static bool describe(struct loaded *loaded, const struct dl_phdr_info *object)
{
    const uint64_t bias = object->dlpi_addr;
    const struct image image = {object->dlpi_phdr, object->dlpi_phnum, view_memory, (void *)bias};
    struct unwind_module *const module = &loaded->module;

    const struct image_range whole = image_range(&image, 0), code = image_range(&image, PF_X);
    *module =
        (struct unwind_module){.start = bias + code.start, .end = bias + code.end, .bias = bias};
    loaded->start = bias + whole.start;
    loaded->end = bias + whole.end;
    loaded->segments = image.segments;
    loaded->n_segments = image.n_segments;
    const Elf64_Phdr *index = image_segment(&image, PT_GNU_EH_FRAME);
    const Elf64_Phdr *tables = index ? image_load_holding(&image, index) : NULL;
    if (tables) {
        module->eh_frame_hdr = bias + index->p_vaddr;
        module->tables_address = bias + tables->p_vaddr;
        module->tables = (const uint8_t *)module->tables_address;
        module->tables_size = tables->p_filesz;
    }
    image_identify(&image, &loaded->identity);
    loaded->path = object->dlpi_name && *object->dlpi_name ? object->dlpi_name : executable_path;
    module->id = number(loaded);
    return module->id != 0;
}

/* Anchors a relative path at the working directory, which is a guess that the agent checks. */
static size_t write_path(char out[ARENA_PATH_BYTES], const char *path)
{
    const size_t length = strnlen(path, ARENA_PATH_BYTES - 1);
    size_t used = 0;
    if (path[0] != '/' && strchr(path, '/')) {
        const long size = raw_syscall(SYS_getcwd, out, ARENA_PATH_BYTES - 1 - length);
        if (size > 0) {
            used = (size_t)size;
            out[used - 1] = '/';
        }
    }
    memcpy(out + used, path, length);
    out[used + length] = '\0';
    return used + length + 1;
}

__attribute__((noinline)) static bool publish(const struct loaded *loaded)
{
    _Alignas(uint64_t) char bytes[sizeof(struct module_record) + ARENA_PATH_BYTES + 8];
    struct module_record *const record = (struct module_record *)bytes;
    *record = (struct module_record){loaded->module.id, loaded->module.bias, loaded->start,
                                     loaded->end, loaded->identity};
    const size_t size = sizeof *record + write_path(record->path, loaded->path);
    memset(bytes + size, 0, 8);

    const uint32_t generation = probe.generation;
    if (!probe_record(RECORD_MODULE, record, size))
        return false;
    known[loaded->module.id].published_in = generation;
    return true;
}

static bool is_published(const struct loaded *loaded)
{
    return known[loaded->module.id].published_in == probe.generation;
}

static bool holds(const struct loaded *loaded, uint64_t address)
{
    for (size_t i = 0; address >= loaded->start && address < loaded->end && i < loaded->n_segments;
         i++)
        if (loaded->segments[i].p_type == PT_LOAD &&
            address - loaded->module.bias - loaded->segments[i].p_vaddr <
                loaded->segments[i].p_memsz)
            return true;
    return false;
}

static int add_permanent(struct dl_phdr_info *object, size_t size, void *context)
{
    (void)size;
    bool *const may_be_opened = context;
    struct loaded loaded;
    if (n_permanent == MAX_PERMANENT || !describe(&loaded, object))
        return 1;
    if (holds(&loaded, (uintptr_t)&probe))
        write_path(probe_path, loaded.path);
    else if (*may_be_opened)
        return 0;
    /* What dlopen has added comes after the loader's own entry. */
    *may_be_opened |= !probe.is_in_front && object->dlpi_addr == _r_debug.r_ldbase;

    size_t at = n_permanent++;
    for (; at > 0 && permanent[at - 1].module.start > loaded.module.start; at--)
        permanent[at] = permanent[at - 1];
    permanent[at] = loaded;
    return 0;
}

void modules_start(void)
{
    vdso_start = getauxval(AT_SYSINFO_EHDR);
    raw_syscall(SYS_readlinkat, AT_FDCWD, "/proc/self/exe", executable_path,
                sizeof executable_path - 1);
    const char *const started_as = (const char *)getauxval(AT_EXECFN);
    if (!*executable_path && started_as) /* There is no /proc. */
        memcpy(executable_path, started_as, strnlen(started_as, sizeof executable_path - 1));
    bool may_be_opened = false;
    lookup_visit_objects(add_permanent, &may_be_opened);
    for (size_t i = 0; i < n_permanent; i++)
        permanent_starts[i] = permanent[i].module.start;
}

void modules_publish(void)
{
    for (size_t i = 0; i < n_permanent; i++)
        publish(&permanent[i]);
}

void modules_after_fork(void)
{
    guessing = 0;
    handover_position = 0;
}

const char *modules_probe_path(void)
{
    return probe_path;
}

static const struct loaded *find_permanent(uint64_t pc)
{
    size_t low = 0;
    size_t high = n_permanent;
    while (low < high) {
        const size_t middle = (low + high) / 2;
        if (pc < permanent_starts[middle])
            high = middle;
        else
            low = middle + 1;
    }
    if (low > 0 && pc < permanent[low - 1].module.end)
        return &permanent[low - 1];
    /* Its data is beside its code, unless a few others lie in between. */
    for (size_t i = low > NEIGHBOURS ? low - NEIGHBOURS : 0; i <= low && i < n_permanent; i++)
        if (holds(&permanent[i], pc))
            return &permanent[i];
    return NULL;
}

uint16_t modules_id_at(const void *address)
{
    const struct loaded *loaded = find_permanent((uintptr_t)address);
    return loaded ? loaded->module.id : 0;
}

bool modules_bounds(const void *address, uintptr_t *start, uintptr_t *end)
{
    const struct loaded *loaded = find_permanent((uintptr_t)address);
    *start = loaded ? loaded->start : 0;
    *end = loaded ? loaded->end : 0;
    return loaded;
}

const struct link_map *modules_object_at(const void *address)
{
    const struct loaded *loaded = find_permanent((uintptr_t)address);
    const struct link_map *object = loaded ? _r_debug.r_map : NULL;
    while (object && !holds(loaded, (uintptr_t)object->l_ld))
        object = object->l_next;
    return object;
}

bool modules_can_read(uint64_t address, size_t size)
{
    const struct loaded *loaded = find_permanent(address);
    if (!loaded)
        return false;
    const struct unwind_module *module = &loaded->module;
    const bool is_vdso = loaded->start == vdso_start;
    const uint64_t start = is_vdso ? module->start : module->tables_address;
    const uint64_t end = is_vdso ? module->end : start + module->tables_size;
    return address >= start && address + size <= end;
}

/* Works everything out afresh, since glibc also unloads libraries without calling dlclose. */
static bool find_unloadable(uint64_t pc, struct loaded *loaded)
{
    struct found_object found;
    if (!objects_find(pc, &found))
        return false;
    const Elf64_Ehdr *header = found.start;
    if (!image_is_native(header) || header->e_phoff > MIN_PAGE_BYTES ||
        header->e_phoff + header->e_phnum * sizeof(Elf64_Phdr) > MIN_PAGE_BYTES)
        return false;
    const struct dl_phdr_info object = {
        .dlpi_addr = found.object->l_addr,
        .dlpi_name = found.object->l_name,
        .dlpi_phdr = (const Elf64_Phdr *)((const char *)header + header->e_phoff),
        .dlpi_phnum = header->e_phnum,
    };
    return describe(loaded, &object);
}

const struct unwind_module *modules_find(struct module_search *search, uint64_t pc, bool guessed)
{
    const struct loaded *lasting = find_permanent(pc);
    if (lasting) {
        search->unpublished |= !is_published(lasting) && !publish(lasting);
        return &lasting->module;
    }

    if (guessed && !search->holds_off_unloading) {
        search->holds_off_unloading = true;
        guessing++;
    }
    struct loaded loaded;
    if ((guessed && unloading > 0) || !find_unloadable(pc, &loaded))
        return NULL;
    if (!is_published(&loaded)) {
        search->unpublished |= !publish(&loaded);
        known[loaded.module.id].handover_pc = pc;
        any_awaits_handover = true;
        handover_position = probe.arena->ring.head;
    }
    search->found = loaded.module;
    return &search->found;
}

bool modules_end_search(const struct module_search *search)
{
    if (search->holds_off_unloading)
        guessing--;
    return !search->unpublished;
}

/* A library that is unloaded is often replaced or deleted next, before the agent has looked.
 * dl_iterate_phdr sees only one namespace, and serves for its lock. */
static int hand_over(struct dl_phdr_info *object, size_t size, void *unused)
{
    (void)object;
    (void)size;
    (void)unused;
    for (size_t id = 1; id < ARENA_MAX_MODULES && known[id].key != 0 && !probe_is_confined();
         id++) {
        const uint64_t pc = atomic_exchange(&known[id].handover_pc, 0);
        struct loaded loaded;
        if (pc == 0 || !find_unloadable(pc, &loaded) || loaded.module.id != id)
            continue;
        const long fd = raw_syscall(SYS_openat, AT_FDCWD, loaded.path,
                                    O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
        if (fd >= 0) {
            message_send(&probe.settings, MESSAGE_FILE, 0, loaded.path, (int)fd);
            raw_syscall(SYS_close, fd);
        }
    }
    return 1;
}

void modules_before_exit(void)
{
    if (any_awaits_handover && probe.settings.agent_user == 0 && !probe_is_confined() &&
        probe_is_active() && probe.arena->ring.tail < handover_position)
        dl_iterate_phdr(hand_over, NULL);
}

HOOK int dlclose(void *handle)
{
    if (probe_is_confined() || !probe_is_active())
        return REAL(dlclose)(handle);
    if (atomic_exchange(&any_awaits_handover, false))
        dl_iterate_phdr(hand_over, NULL);

    unloading++;
    /* A walk takes microseconds, but its thread may need this CPU to finish. */
    while (guessing > 0 && !probe_is_confined() && probe_owns_process())
        probe_nap();
    const int result = REAL(dlclose)(handle);
    unloading--;
    return result;
}
