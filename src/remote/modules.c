#include "remote/modules.h"

#include "proc/maps.h"
#include "proc/procfs.h"
#include "remote/process.h"
#include "sys/machine.h"

#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define VDSO_NAME "linux-vdso.so.1"

enum { MAX_OTHER_RANGES = 1024 };

/* An ELF object's headers, as the process has them. */
struct loaded_image {
    pid_t tid;
    uid_t user;
    uint64_t bias, start, end;
    Elf64_Phdr segments[BINARY_MAX_SEGMENTS];
    struct image image;
    struct image_identity identity;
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
        !image_is_native(&header) || header.e_phnum > BINARY_MAX_SEGMENTS ||
        !remote_read_memory(loaded->tid, first->start + header.e_phoff, loaded->segments,
                            header.e_phnum * sizeof(Elf64_Phdr)))
        return false;
    loaded->image = (struct image){loaded->segments, header.e_phnum, view_memory, loaded};
    const Elf64_Phdr *const lowest = image_segment(&loaded->image, PT_LOAD);
    if (!lowest)
        return false;

    bool fits = false;
    loaded->start = loaded->end = first->start;
    loaded->bias = first->start - page_round_down(lowest->p_vaddr);
    for (const Elf64_Phdr *load = lowest; load < loaded->segments + header.e_phnum; load++) {
        if (load->p_type != PT_LOAD)
            continue;
        const uint64_t start = loaded->bias + load->p_vaddr;
        fits |= (load->p_flags & PF_X) && code->start - start == code->offset - load->p_offset;
        loaded->end = start + load->p_memsz;
    }
    if (fits && code->start < loaded->end)
        image_identify(&loaded->image, &loaded->identity);
    return fits && code->start < loaded->end;
}

/* The same from the file. */
static bool read_file_image(struct loaded_image *loaded, int fd, const struct mapping *code)
{
    struct binary_headers headers;
    loaded->image =
        (struct image){loaded->segments, binary_file_segments(fd, loaded->segments), NULL, NULL};
    const Elf64_Phdr *const lowest = image_segment(&loaded->image, PT_LOAD);
    if (!lowest || !binary_file_inspect(fd, &headers))
        return false;
    bool fits = false;

    for (const Elf64_Phdr *load = lowest; load < loaded->segments + loaded->image.n_segments;
         load++) {
        if (load->p_type != PT_LOAD)
            continue;
        if (!fits && (load->p_flags & PF_X) && code->offset >= page_round_down(load->p_offset) &&
            code->offset < load->p_offset + load->p_filesz) {
            loaded->bias = code->start - code->offset + load->p_offset - load->p_vaddr;
            fits = true;
        }
    }
    loaded->start = loaded->bias + image_range(&loaded->image, 0).start;
    loaded->end = loaded->bias + image_range(&loaded->image, 0).end;
    loaded->identity = headers.identity;
    return fits;
}

/* The file that is mapped, or -1. On btrfs and overlayfs, stat gives another device. */
static int open_mapped(pid_t pid, pid_t relative, const struct mapping *code, bool *is_certain)
{
    *is_certain = true;
    if (strcmp(code->path, "[vdso]") == 0)
        return binary_file_vdso();
    for (int way = 0; way < 3 && code->path[0] == '/'; way++) {
        const int fd = way < 2 ? binary_file_open(way == 0 ? pid : relative, code->path)
                               : procfs_open(pid, "exe");
        struct stat status;
        if (fd >= 0 && fstat(fd, &status) == 0 && status.st_ino == code->inode) {
            *is_certain = status.st_dev == code->device;
            return fd;
        }
        if (fd >= 0)
            close(fd);
    }
    return -1;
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
                       const struct loaded_image *loaded, const char *path, int offered,
                       bool is_executable)
{
    union {
        struct module_record record;
        char bytes[sizeof(struct module_record) + ARENA_PATH_BYTES];
    } storage = {.record = {.bias = loaded->bias, .start = loaded->start, .end = loaded->end}};
    struct module_record *const record = &storage.record;

    record->identity = loaded->identity;
    snprintf(storage.bytes + offsetof(struct module_record, path), ARENA_PATH_BYTES, "%s",
             known_path(binaries, &record->identity, path));
    record->id = is_executable ? MODULE_ID_EXECUTABLE : 0;
    const struct image_range code = image_range(&loaded->image, PF_X);
    const struct remote_module module = {
        .unwind = {.start = loaded->bias + code.start,
                   .end = loaded->bias + code.end,
                   .bias = loaded->bias},
        .start = loaded->start,
        .end = loaded->end,
        .binary = binaries_acquire(binaries, loaded->tid, loaded->user, record, offered),
        .tables = remote_tables_acquire(&loaded->image, &record->identity),
    };
    if (module.binary && module.tables && vec_reserve(&modules->loaded, 1)) {
        size_t at = modules->loaded.count++;
        for (; at > 0 && modules->loaded.items[at - 1].unwind.start > module.unwind.start; at--)
            modules->loaded.items[at] = modules->loaded.items[at - 1];
        modules->loaded.items[at] = module;
        return;
    }
    if (module.binary)
        binaries_release(binaries, module.binary);
    if (module.tables)
        remote_tables_release(module.tables);
}

static void release(const struct remote_module *module, struct binaries *binaries)
{
    binaries_release(binaries, module->binary);
    remote_tables_release(module->tables);
}

/* Nothing announces an unmapping, but for what takes its place. */
static void remove_range(struct remote_modules *modules, struct binaries *binaries,
                         struct remote_range range)
{
    size_t kept = 0;
    vec_for_each (module, &modules->loaded) {
        if (module->unwind.start < range.end && range.start < module->unwind.end)
            release(module, binaries);
        else
            modules->loaded.items[kept++] = *module;
    }
    modules->loaded.count = kept;
}

static bool add_file(struct remote_modules *modules, struct binaries *binaries,
                     struct loaded_image *loaded, pid_t relative, const struct mapping *code,
                     int executable)
{
    bool is_certain;
    const int fd = open_mapped(loaded->tid, relative, code, &is_certain);
    const bool is_module = fd >= 0 && read_file_image(loaded, fd, code);
    const struct remote_module *known =
        is_module ? remote_modules_find(modules, code->start) : NULL;
    if (is_module &&
        !(known && known->unwind.bias == loaded->bias &&
          memcmp(&known->binary->identity, &loaded->identity, sizeof loaded->identity) == 0)) {
        /* exec maps the program first. */
        const bool is_executable = executable < 0
                                       ? modules->loaded.count == 0
                                       : binary_file_matches(executable, &loaded->identity);
        const struct image_range range = image_range(&loaded->image, PF_X);
        remove_range(modules, binaries,
                     (struct remote_range){loaded->bias + range.start, loaded->bias + range.end});
        add_module(modules, binaries, loaded, code->path[0] == '/' ? code->path : VDSO_NAME,
                   is_certain ? fd : -1, is_executable);
    }
    if (fd >= 0)
        close(fd);
    return is_module;
}

bool remote_modules_add(struct remote_modules *modules, struct binaries *binaries, pid_t pid,
                        pid_t relative, uid_t user, const struct mapping *code)
{
    struct loaded_image loaded = {.tid = pid, .user = user};
    if (add_file(modules, binaries, &loaded, relative, code, -1))
        return true;
    const struct remote_range range = {code->start, code->end};
    if (code->inode == 0)
        remove_range(modules, binaries, range);
    if (modules->other_code.count < MAX_OTHER_RANGES &&
        !(remote_modules_is_other_code(modules, range.start) &&
          remote_modules_is_other_code(modules, range.end - 1)))
        (void)vec_push(&modules->other_code, range);
    return code->inode == 0;
}

void remote_modules_copy(struct remote_modules *modules, const struct remote_modules *parents)
{
    (void)vec_append(&modules->other_code, parents->other_code.items, parents->other_code.count);
    (void)vec_append(&modules->loaded, parents->loaded.items, parents->loaded.count);
    vec_for_each (module, &modules->loaded) {
        module->binary->users++;
        remote_tables_share(module->tables);
    }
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
    const char *path = strcmp(mapping->path, "[vdso]") == 0 ? VDSO_NAME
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
    struct loaded_image *const loaded = &listing->loaded;
    if (path && (read_image(loaded, &listing->newer, mapping) ||
                 read_image(loaded, &listing->older, mapping))) {
        add_module(listing->modules, listing->binaries, loaded, path, listing->executable,
                   binary_file_matches(listing->executable, &loaded->identity));
        return true;
    }
    /* Yama hides the memory, and not the map. */
    return (path && add_file(listing->modules, listing->binaries, loaded, loaded->tid, mapping,
                             listing->executable)) ||
           vec_push(&listing->modules->other_code,
                    (struct remote_range){mapping->start, mapping->end});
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
    vec_for_each (module, &modules->loaded)
        release(module, binaries);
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
