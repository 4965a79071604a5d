#include "remote/modules.h"

#include "base/file.h"
#include "proc/procfs.h"
#include "remote/process.h"
#include "sys/machine.h"

#include <stdio.h>
#include <unistd.h>

enum { MAX_SEGMENTS = 64, MAX_MAPS_BYTES = 256 * 1024 * 1024 };

struct mapping {
    uint64_t start, end, offset;
    bool is_code;
    const char *path;
};

/* An ELF object's headers, as the process has them. */
struct loaded_image {
    pid_t tid;
    uid_t user;
    uint64_t bias, start, end;
    Elf64_Phdr segments[MAX_SEGMENTS];
    struct image image;
    uint8_t view[IMAGE_MAX_VIEW];
};

/* START-END rwxp OFFSET DEVICE INODE PATH */
static bool parse_mapping(char *line, struct mapping *mapping)
{
    static const char deleted[] = " (deleted)";
    char *rest;

    mapping->start = strtoull(line, &rest, 16);
    if (*rest != '-')
        return false;
    mapping->end = strtoull(rest + 1, &rest, 16);
    const size_t length = strlen(rest);
    if (length < sizeof deleted)
        return false;
    if (strcmp(rest + length - strlen(deleted), deleted) == 0)
        rest[length - strlen(deleted)] = '\0';
    mapping->is_code = rest[3] == 'x';
    mapping->offset = strtoull(rest + 5, &rest, 16);
    mapping->path = rest + strcspn(rest, "/[");
    if (strcmp(mapping->path, "[vdso]") == 0)
        mapping->path = "linux-vdso.so.1";
    else if (mapping->path[0] != '/')
        mapping->path = NULL;
    return true;
}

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
    if (!first->path || strcmp(first->path, code->path) != 0 ||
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
        if (strcmp(binaries->all.items[at]->path, path) == 0)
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

static void add_all(struct remote_modules *modules, struct binaries *binaries, pid_t tid,
                    char *maps)
{
    struct loaded_image loaded = {.tid = tid, .user = (uid_t)procfs_status_number(tid, "Uid")};
    /* The last two mappings of a file's start: a small file's code shares its header's page. */
    struct mapping newer = {0}, older = {0}, mapping;
    const int executable = procfs_open(tid, "exe");

    for (char *line; (line = strsep(&maps, "\n"));) {
        if (!parse_mapping(line, &mapping) || remote_modules_find(modules, mapping.start))
            continue;
        if (mapping.path && mapping.offset == 0) {
            older = newer;
            newer = mapping;
        }
        if (!mapping.is_code)
            continue;
        if (mapping.path &&
            (read_image(&loaded, &newer, &mapping) || read_image(&loaded, &older, &mapping)))
            add_module(modules, binaries, &loaded, mapping.path, executable);
        else if (!vec_push(&modules->other_code, (struct remote_range){mapping.start, mapping.end}))
            break;
    }
    if (executable >= 0)
        close(executable);
}

bool remote_modules_read(struct remote_modules *modules, struct binaries *binaries, pid_t tid)
{
    struct remote_modules fresh = {0};
    byte_vec maps = {0};
    const int fd = procfs_open(tid, "maps");

    if (fd < 0)
        return false;
    if (file_read_all(fd, MAX_MAPS_BYTES, &maps) && vec_push(&maps, 0))
        add_all(&fresh, binaries, tid, (char *)maps.items);
    close(fd);
    vec_free(&maps);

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
