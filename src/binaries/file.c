#include "binaries/file.h"

#include "proc/maps.h"
#include "proc/procfs.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_IMAGE_BYTES = 64 * 1024 * 1024, COPY_BYTES = 64 * 1024, MAX_TRIED_DESCRIPTORS = 128 };

struct elf_start {
    Elf64_Ehdr header;
    Elf64_Phdr segments[BINARY_MAX_SEGMENTS];
};

static bool read_at(int fd, void *out, size_t size, uint64_t offset)
{
    return pread(fd, out, size, (off_t)offset) == (ssize_t)size;
}

static bool write_at(int fd, const void *bytes, size_t size, uint64_t offset)
{
    return pwrite(fd, bytes, size, (off_t)offset) == (ssize_t)size;
}

static bool read_start(int fd, uint64_t offset, struct elf_start *elf)
{
    return read_at(fd, &elf->header, sizeof elf->header, offset) &&
           image_is_supported(&elf->header) && elf->header.e_phnum <= BINARY_MAX_SEGMENTS &&
           read_at(fd, elf->segments, elf->header.e_phnum * sizeof(Elf64_Phdr),
                   offset + elf->header.e_phoff);
}

struct file_view {
    int fd;
    uint8_t bytes[IMAGE_MAX_VIEW];
};

static const uint8_t *view_file(void *context, const Elf64_Phdr *segment, size_t size)
{
    struct file_view *const view = context;
    return read_at(view->fd, view->bytes, size, segment->p_offset) ? view->bytes : NULL;
}

bool binary_file_inspect(int fd, struct binary_headers *headers)
{
    struct stat status;
    struct elf_start elf;
    if (fstat(fd, &status) != 0 || !S_ISREG(status.st_mode) || !read_start(fd, 0, &elf))
        return false;

    struct file_view view = {.fd = fd};
    image_identify(&(struct image){elf.segments, elf.header.e_phnum, view_file, &view},
                   &headers->identity);
    headers->n_code = 0;
    for (size_t i = 0; i < elf.header.e_phnum && headers->n_code < BINARY_MAX_CODE_SEGMENTS; i++)
        if (elf.segments[i].p_type == PT_LOAD && (elf.segments[i].p_flags & PF_X))
            headers->code[headers->n_code++] = elf.segments[i];
    return true;
}

size_t binary_file_segments(int fd, Elf64_Phdr segments[BINARY_MAX_SEGMENTS])
{
    struct elf_start elf;
    if (!read_start(fd, 0, &elf) || !image_is_native(&elf.header))
        return 0;
    memcpy(segments, elf.segments, elf.header.e_phnum * sizeof *segments);
    return elf.header.e_phnum;
}

bool binary_file_matches(int fd, const struct image_identity *identity)
{
    struct binary_headers headers;
    return fd >= 0 && binary_file_inspect(fd, &headers) &&
           memcmp(&headers.identity, identity, sizeof *identity) == 0;
}

static int keep_if(bool wanted, int fd)
{
    if (!wanted && fd >= 0)
        close(fd);
    return wanted ? fd : -1;
}

static int keep_if_matching(int fd, const struct module_record *module)
{
    return keep_if(binary_file_matches(fd, &module->identity), fd);
}

int binary_file_open_regular(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return -1;
    return open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
}

int binary_path_descriptor(const char *path)
{
    return fnmatch("@(/proc/*/fd|/dev/fd)/+([0-9])", path, FNM_EXTMATCH) == 0 &&
                   strlen(basename(path)) < 10
               ? (int)strtol(basename(path), NULL, 10)
               : -1;
}

int binary_file_open(pid_t pid, const char *path)
{
    char inside[ARENA_PATH_BYTES + 32];
    snprintf(inside, sizeof inside, "/proc/%d/root%s", pid, path);
    const int fd = binary_file_open_regular(inside);
    return fd >= 0 ? fd : binary_file_open_regular(path);
}

struct mapping_search {
    pid_t pid;
    const struct module_record *module;
    int fd;
};

/* Opens what a link in the process's folder leads to, if that is the mapping's file. */
static int open_link(const struct mapping_search *search, const struct mapping *mapping,
                     int descriptor)
{
    char link[64], target[PATH_MAX] = "";
    if (descriptor < 0)
        snprintf(link, sizeof link, "/proc/%d/exe", search->pid);
    else
        snprintf(link, sizeof link, "/proc/%d/fd/%d", search->pid, descriptor);
    return readlink(link, target, sizeof target - 1) > 0 &&
                   strncmp(target, mapping->path, strlen(mapping->path)) == 0
               ? keep_if_matching(binary_file_open_regular(link), search->module)
               : -1;
}

/* A memfd or a deleted file is in reach without privilege only while the process has it open. */
static int open_pathless(const struct mapping_search *search, const struct mapping *mapping)
{
    int fd = open_link(search, mapping, binary_path_descriptor(search->module->path));
    for (int descriptor = -1; fd < 0 && descriptor < MAX_TRIED_DESCRIPTORS; descriptor++)
        fd = open_link(search, mapping, descriptor);
    return fd;
}

static bool try_mapping(const struct mapping *mapping, void *context)
{
    struct mapping_search *const search = context;
    if (!mapping->is_code || mapping->path[0] != '/' || mapping->end <= search->module->start ||
        mapping->start >= search->module->end)
        return true;
    /* map_files reaches even a deleted file, but needs privilege. */
    char link[96];
    snprintf(link, sizeof link, "/proc/%d/map_files/%" PRIx64 "-%" PRIx64, search->pid,
             mapping->start, mapping->end);
    search->fd = keep_if_matching(binary_file_open_regular(link), search->module);
    if (search->fd < 0)
        search->fd = keep_if_matching(binary_file_open(search->pid, mapping->path), search->module);
    if (search->fd < 0)
        search->fd = open_pathless(search, mapping);
    return search->fd < 0;
}

int binary_file_find(pid_t pid, const struct module_record *module)
{
    struct mapping_search search = {pid, module,
                                    keep_if_matching(binary_file_open(pid, module->path), module)};
    if (search.fd < 0)
        maps_visit(pid, try_mapping, &search);
    return search.fd;
}

struct inode_search {
    struct mapping wanted;
    bool is_found;
};

/* On btrfs and overlayfs, the list of mappings gives another device than stat does. */
static bool compare_inode(const struct mapping *mapping, void *context)
{
    struct inode_search *const search = context;
    search->is_found = mapping->is_code && mapping->inode == search->wanted.inode &&
                       (mapping->device == search->wanted.device ||
                        strcmp(mapping->path, search->wanted.path) == 0);
    return !search->is_found;
}

bool binary_file_is_mapped(pid_t pid, const char *path, dev_t device, ino_t inode)
{
    struct inode_search search = {{.device = device, .inode = inode, .path = path}, false};
    maps_visit(pid, compare_inode, &search);
    return search.is_found;
}

/* The loader adds its bias to some of the addresses in the dynamic section. */
static void unrelocate(Elf64_Dyn *entries, size_t count, const struct module_record *module)
{
    for (size_t i = 0; i < count; i++)
        if (entries[i].d_un.d_ptr >= module->start && entries[i].d_un.d_ptr < module->end)
            entries[i].d_un.d_ptr -= module->bias;
}

/* Copies the constant segments and the dynamic section, and none of the process's data. */
static bool copy_segment(int memory, int image, const Elf64_Phdr *segment,
                         const struct module_record *module)
{
    static Elf64_Dyn buffer[COPY_BYTES / sizeof(Elf64_Dyn)];
    const uint64_t end = segment->p_offset + segment->p_filesz;

    if (segment->p_type != PT_LOAD && segment->p_type != PT_DYNAMIC)
        return true;
    if (segment->p_filesz > MAX_IMAGE_BYTES || segment->p_offset > MAX_IMAGE_BYTES)
        return false;
    if (segment->p_type == PT_LOAD && (segment->p_flags & PF_W))
        return lseek(image, 0, SEEK_END) >= (off_t)end || ftruncate(image, (off_t)end) == 0;

    for (uint64_t done = 0; done < segment->p_filesz; done += COPY_BYTES) {
        const uint64_t left = segment->p_filesz - done;
        const size_t size = left < COPY_BYTES ? left : COPY_BYTES;
        if (!read_at(memory, buffer, size, module->bias + segment->p_vaddr + done))
            return false;
        if (segment->p_type == PT_DYNAMIC)
            unrelocate(buffer, size / sizeof *buffer, module);
        if (!write_at(image, buffer, size, segment->p_offset + done))
            return false;
    }
    return true;
}

int binary_file_from_memory(pid_t pid, const struct module_record *module)
{
    struct elf_start elf;
    const int memory = procfs_open(pid, "mem");
    if (memory < 0)
        return -1;
    const int image = memfd_create("image", MFD_CLOEXEC);
    bool whole = image >= 0 && read_start(memory, module->start, &elf);
    for (size_t i = 0; whole && i < elf.header.e_phnum; i++)
        whole = copy_segment(memory, image, &elf.segments[i], module);
    close(memory);

    if (!whole || !binary_file_matches(image, &module->identity))
        return keep_if(false, image);
    elf.header.e_shoff = elf.header.e_shnum = elf.header.e_shstrndx = 0;
    return keep_if(write_at(image, &elf.header, sizeof elf.header, 0), image);
}

int binary_file_vdso(void)
{
    const Elf64_Ehdr *vdso = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);
    const int image = vdso ? memfd_create("vdso", MFD_CLOEXEC) : -1;
    if (image < 0)
        return -1;
    /* The kernel maps the whole file, which ends with its section headers. */
    write_at(image, vdso, vdso->e_shoff + (size_t)vdso->e_shnum * vdso->e_shentsize, 0);
    return image;
}

int binary_file_copy(int fd, off_t size)
{
    const int copy = open(getenv("TMPDIR") ?: "/tmp", O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
    off_t done = 0;
    while (copy >= 0 && done < size && sendfile(copy, fd, &done, (size_t)(size - done)) > 0)
        continue;
    return keep_if(done == size, copy);
}
