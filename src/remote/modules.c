#include "remote/modules.h"

#include "proc/maps.h"
#include "proc/procfs.h"
#include "remote/process.h"
#include "sys/machine.h"

#include <stdio.h>
#include <unistd.h>

enum { MAX_SEGMENTS = 64 };

/* An ELF object's headers, as the process has them. */
struct loaded_image {
    pid_t tid;
    uid_t user;
    uint64_t bias, start, end;
    Elf64_Phdr segments[MAX_SEGMENTS];
    struct image image;
    uint8_t view[IMAGE_MAX_VIEW];
};

static const uint8_t *view_memory(void *context, const Elf64_Phdr *segment, size_t size)
{
    struct loaded_image *const loaded = context;
    return remote_read_memory(loaded->tid, loaded->bias + segment->p_vaddr, loaded->view, size)
               ? loaded->view
               : NULL;
}

/* Returns false unless `first` starts an ELF object that puts `code` where it is. */
static bool read_image(struct loaded_image *loaded, const struct mapping *first,
                       const struct mapping *code)
{
    Elf64_Ehdr header;
    if (first->start == 0 || first->inode != code->inode || first->device != code->device ||
        !remote_read_memory(loaded->tid, first->start, &header, sizeof header) ||
        !image_is_native(&header) || header.e_phnum > MAX_SEGMENTS ||
        !remote_read_memory(loaded->tid, first->start + header.e_phoff, loaded->segments,
                            header.e_phnum * sizeof(Elf64_Phdr)))
        return false;
    loaded->image = (struct image){loaded->segments, header.e_phnum, view_memory, loaded};
    const Elf64_Phdr *const lowest = image_segment(&loaded->image, PT_LOAD);
    if (!lowest)
        return false;

    bool fits = false;
    loaded->start = loaded->end = first->start;
    loaded->bias = first->start - lowest->p_vaddr / PAGE_BYTES * PAGE_BYTES;
    for (const Elf64_Phdr *load = lowest; load < loaded->segments + header.e_phnum; load++) {
        if (load->p_type != PT_LOAD)
            continue;
        const uint64_t start = loaded->bias + load->p_vaddr;
        fits |= (load->p_flags & PF_X) && code->start - start == code->offset - load->p_offset;
        loaded->end = start + load->p_memsz;
    }
    return fits && code->start < loaded->end;
}

/* The loader may have reached the file by a link. Using its path keeps one binary for both. */
static const char *known_path(const struct binaries *binaries,
                              const struct image_identity *identity, const char *path)
{
    struct hash_search search =
        hash_index_search(&binaries->by_identity, hash_bytes(identity, sizeof *identity));
    for (uint32_t at; hash_index_next(&binaries->by_identity, &search, &at);)
        if (strcmp(binary_path(binaries->all.items[at]), path) == 0)
            return binaries->all.items[at]->loader_path;
    return path;
}

static void add_module(struct remote_modules *modules, struct binaries *binaries,
                       const struct loaded_image *loaded, const char *path, int executable)
{
    union {
        struct module_record record;
        char bytes[sizeof(struct module_record) + ARENA_PATH_BYTES];
    } storage = {.record = {.bias = loaded->bias, .start = loaded->start, .end = loaded->end}};
    struct module_record *const record = &storage.record;

    image_identify(&loaded->image, &record->identity);
    snprintf(storage.bytes + offsetof(struct module_record, path), ARENA_PATH_BYTES, "%s",
             known_path(binaries, &record->identity, path));
    if (binary_file_matches(executable, &record->identity))
        record->id = MODULE_ID_EXECUTABLE;
    const struct remote_module module = {
        .unwind = {.start = loaded->start, .end = loaded->end, .bias = loaded->bias},
        .binary = binaries_acquire(binaries, loaded->tid, loaded->user, record, executable),
        .tables = remote_tables_acquire(&loaded->image, &record->identity),
    };
    if (module.binary && module.tables && vec_push(&modules->loaded, module))
        return;
    if (module.binary)
        binaries_release(binaries, module.binary);
    if (module.tables)
        remote_tables_release(module.tables);
}

struct listing {
    struct remote_modules *modules;
    struct binaries *binaries;
    struct loaded_image loaded;
    int executable;
    /* The last two mappings of a file's start: a small file's code shares its header's page. */
    struct mapping newer, older;
};

static bool add_mapping(const struct mapping *mapping, void *context)
{
    struct listing *const listing = context;
    const char *path = strcmp(mapping->path, "[vdso]") == 0 ? "linux-vdso.so.1"
                       : mapping->path[0] == '/'            ? mapping->path
                                                            : NULL;
    if (remote_modules_find(listing->modules, mapping->start))
        return true;
    if (path && mapping->offset == 0) {
        listing->older = listing->newer;
        listing->newer = *mapping;
    }
    if (!mapping->is_code)
        return true;
    if (!path || !(read_image(&listing->loaded, &listing->newer, mapping) ||
                   read_image(&listing->loaded, &listing->older, mapping)))
        return vec_push(&listing->modules->other_code,
                        (struct remote_range){mapping->start, mapping->end});
    add_module(listing->modules, listing->binaries, &listing->loaded, path, listing->executable);
    return true;
}

bool remote_modules_read(struct remote_modules *modules, struct binaries *binaries, pid_t tid)
{
    struct remote_modules fresh = {0};
    struct listing listing = {
        .modules = &fresh,
        .binaries = binaries,
        .loaded = {.tid = tid, .user = (uid_t)procfs_status_number(tid, "Uid")},
        .executable = procfs_open(tid, "exe")};
    maps_visit(tid, add_mapping, &listing);
    if (listing.executable >= 0)
        close(listing.executable);

    const bool found = fresh.loaded.count > 0;
    remote_modules_free(found ? modules : &fresh, binaries);
    if (found)
        *modules = fresh;
    return found;
}

void remote_modules_free(struct remote_modules *modules, struct binaries *binaries)
{
    vec_for_each (module, &modules->loaded) {
        binaries_release(binaries, module->binary);
        remote_tables_release(module->tables);
    }
    vec_free(&modules->loaded);
    vec_free(&modules->other_code);
}

static int compare_to_module(const void *key, const void *item)
{
    const uint64_t address = *(const uint64_t *)key;
    const struct remote_module *const module = item;
    return address < module->unwind.start ? -1 : address >= module->unwind.end;
}

struct remote_module *remote_modules_find(const struct remote_modules *modules, uint64_t address)
{
    if (modules->loaded.count == 0)
        return NULL;
    return bsearch(&address, modules->loaded.items, modules->loaded.count,
                   sizeof *modules->loaded.items, compare_to_module);
}

bool remote_modules_is_other_code(const struct remote_modules *modules, uint64_t address)
{
    vec_for_each (range, &modules->other_code)
        if (address >= range->start && address < range->end)
            return true;
    return false;
}
