#include "remote/unwind_tables.h"

#include "base/clock.h"
#include "base/vec.h"
#include "interpreters/functions.h"
#include "remote/eh_frame_index.h"
#include "unwind/fde.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/sendfile.h>
#include <unistd.h>

enum {
    MAX_RESIDENT_BYTES = 64 * 1024,
    MAX_TABLE_BYTES = 1 << 30,
    KEPT_TABLES = 16,
};

struct remote_tables {
    struct image_identity identity;
    size_t users;
    uint16_t id;

    Elf64_Phdr segment; /* The part of a PT_LOAD that is copied. Empty if there is no index. */
    uint64_t header_address;
    bool tried;
    uint8_t *bytes;
    int64_t next_rest_ns; /* Faulting the pages back in would cost more than each walk. */
};

static VEC(struct remote_tables *) in_use;
static uint16_t last_id;
static struct unwind_cache cache, frame_sizes;

struct unwind_cache *remote_tables_cache(void)
{
    return &cache;
}

struct unwind_cache *remote_tables_frame_sizes(void)
{
    return &frame_sizes;
}

/* An id is used again only once the caches have forgotten it. */
static uint16_t take_id(void)
{
    static uint64_t taken[(UINT16_MAX + 1) / 64];

    do {
        if (last_id++ == UINT16_MAX) {
            memset(&cache, 0, sizeof cache);
            memset(&frame_sizes, 0, sizeof frame_sizes);
            memset(taken, 0, sizeof taken);
            vec_for_each (tables, &in_use)
                taken[(*tables)->id / 64] |= UINT64_C(1) << (*tables)->id % 64;
        }
    } while (last_id == 0 || (taken[last_id / 64] >> last_id % 64 & 1));
    return last_id;
}

struct remote_tables *remote_tables_acquire(const struct image *image,
                                            const struct image_identity *identity)
{
    vec_for_each (tables, &in_use)
        if (memcmp(&(*tables)->identity, identity, sizeof *identity) == 0) {
            (*tables)->users++;
            return *tables;
        }

    struct remote_tables *const tables =
        in_use.count + 1 < FUNCTION_MODULE_ID && vec_reserve(&in_use, 1) ? malloc(sizeof *tables)
                                                                         : NULL;
    if (!tables)
        return NULL;
    *tables = (struct remote_tables){.identity = *identity, .users = 1, .id = take_id()};
    const Elf64_Phdr *const header = image_segment(image, PT_GNU_EH_FRAME);
    const Elf64_Phdr *const holder = header ? image_load_holding(image, header) : NULL;
    if (holder) {
        tables->segment = *holder;
        tables->header_address = header->p_vaddr;
    }
    in_use.items[in_use.count++] = tables;
    return tables;
}

static bool is_mapped(const struct remote_tables *tables)
{
    return tables->bytes && tables->segment.p_filesz > MAX_RESIDENT_BYTES;
}

void remote_tables_share(struct remote_tables *tables)
{
    tables->users++;
}

void remote_tables_release(struct remote_tables *tables)
{
    if (--tables->users > 0)
        return;
    vec_for_each (other, &in_use)
        if (*other == tables)
            *other = in_use.items[--in_use.count];
    if (in_use.count == 0)
        vec_free(&in_use);
    if (is_mapped(tables))
        munmap(tables->bytes, tables->segment.p_filesz);
    else
        free(tables->bytes);
    free(tables);
}

/* Leaves out the constants and code that come before both .eh_frame_hdr and .eh_frame. */
static void trim(struct remote_tables *tables, int fd)
{
    Elf64_Phdr *const segment = &tables->segment;
    const uint64_t header_offset = segment->p_offset + (tables->header_address - segment->p_vaddr);
    uint8_t header[16];
    const ssize_t size = pread(fd, header, sizeof header, (off_t)header_offset);
    const uint64_t frames =
        fde_section_address(&(struct unwind_module){.tables = header,
                                                    .tables_size = (size_t)MAX(size, 0),
                                                    .tables_address = tables->header_address,
                                                    .eh_frame_hdr = tables->header_address});

    const uint64_t skipped = MIN(frames, tables->header_address) - segment->p_vaddr;
    if (skipped >= segment->p_filesz)
        return;
    segment->p_vaddr += skipped;
    segment->p_offset += skipped;
    segment->p_filesz -= skipped;
}

static uint8_t *read_copy(int fd, const Elf64_Phdr *segment)
{
    uint8_t *const bytes = malloc(segment->p_filesz);
    if (bytes &&
        pread(fd, bytes, segment->p_filesz, (off_t)segment->p_offset) == (ssize_t)segment->p_filesz)
        return bytes;
    free(bytes);
    return NULL;
}

/* Takes over `copy`, an empty file with no name, or -1. */
static uint8_t *map_copy(int fd, const Elf64_Phdr *segment, int copy)
{
    off_t at = (off_t)segment->p_offset;
    const off_t end = (off_t)(segment->p_offset + segment->p_filesz);

    if (copy < 0)
        return NULL;
    while (at < end && sendfile(copy, fd, &at, (size_t)(end - at)) > 0)
        continue;
    void *const bytes =
        at == end ? mmap(NULL, segment->p_filesz, PROT_READ, MAP_PRIVATE, copy, 0) : MAP_FAILED;
    close(copy);
    return bytes != MAP_FAILED ? bytes : NULL;
}

static uint8_t *copy_segment(int fd, const Elf64_Phdr *segment)
{
    if (segment->p_filesz <= MAX_RESIDENT_BYTES)
        return read_copy(fd, segment);
    if (segment->p_filesz > MAX_TABLE_BYTES)
        return NULL;
    const int on_disk = open(getenv("TMPDIR") ?: "/tmp", O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
    return map_copy(fd, segment, on_disk)
               ?: map_copy(fd, segment, memfd_create("tables", MFD_CLOEXEC));
}

static void load(struct remote_tables *tables, int fd)
{
    tables->tried = true;
    if (tables->segment.p_filesz > 0) {
        trim(tables, fd);
        tables->bytes = copy_segment(fd, &tables->segment);
        return;
    }
    const int indexed = remote_index_build(fd, &tables->segment, &tables->header_address);
    if (indexed >= 0) {
        tables->bytes = copy_segment(indexed, &tables->segment);
        close(indexed);
    }
}

void remote_tables_attach(struct remote_tables *tables, const struct held_file *file,
                          struct unwind_module *module)
{
    const int fd = !tables->tried && file ? held_file_open(file) : -1;
    if (fd >= 0) {
        static struct remote_tables *kept[KEPT_TABLES];
        static size_t n_kept;
        struct remote_tables **const place = &kept[n_kept++ % KEPT_TABLES];
        load(tables, fd);
        close(fd);
        if (*place)
            remote_tables_release(*place);
        remote_tables_share(*place = tables);
    }
    module->id = tables->id;
    module->tables = tables->bytes;
    module->tables_size = tables->bytes ? tables->segment.p_filesz : 0;
    module->tables_address = module->bias + tables->segment.p_vaddr;
    module->eh_frame_hdr = module->bias + tables->header_address;
}

void remote_tables_rest(struct remote_tables *tables)
{
    const int64_t now = clock_ns(CLOCK_MONOTONIC);
    if (!is_mapped(tables) || now < tables->next_rest_ns)
        return;
    madvise(tables->bytes, tables->segment.p_filesz, MADV_DONTNEED);
    tables->next_rest_ns = now + NS_PER_SECOND;
}
