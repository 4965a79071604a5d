#include "remote/eh_frame_index.h"

#include "base/file.h"
#include "symbols/elf_file.h"

#include <sys/mman.h>
#include <unistd.h>

enum { UDATA4 = 0x03, PCREL_SDATA4 = 0x1b, DATAREL_SDATA4 = 0x3b };

struct index_header {
    uint8_t version, encodings[3];
    int32_t frames;
    uint32_t n_rows;
};

/* Both are relative to the header. */
struct index_row {
    int32_t code, entry;
};

typedef VEC(struct index_row) row_vec;

static int compare_rows(const void *left, const void *right)
{
    const struct index_row *const a = left, *const b = right;
    return (a->code > b->code) - (a->code < b->code);
}

/* Takes addresses to be encoded as compilers do. The unwinder checks each entry's own bounds, so
 * any other encoding only makes a stack end early. */
static bool list_rows(const uint8_t *frames, size_t size, row_vec *rows)
{
    struct entry_start {
        uint32_t length, cie;
        int32_t code; /* From this field. */
    } entry;

    for (size_t at = 0; at + sizeof entry <= size; at += sizeof entry.length + entry.length) {
        memcpy(&entry, frames + at, sizeof entry);
        const int64_t place = (int64_t)at - (int64_t)size;
        const int64_t code = place + (int64_t)offsetof(struct entry_start, code) + entry.code;
        if (entry.length != 0 && entry.cie != 0 &&
            !vec_push(rows, (struct index_row){(int32_t)code, (int32_t)place}))
            return false;
    }
    if (rows->count == 0)
        return false;
    qsort(rows->items, rows->count, sizeof *rows->items, compare_rows);
    return true;
}

static bool write_indexed(int out, const Elf_Data *frames)
{
    row_vec rows = {0};
    bool ok = list_rows(frames->d_buf, frames->d_size, &rows);
    const struct index_header header = {
        .version = 1,
        .encodings = {PCREL_SDATA4, UDATA4, DATAREL_SDATA4},
        .frames = -(int32_t)(frames->d_size + offsetof(struct index_header, frames)),
        .n_rows = (uint32_t)rows.count,
    };

    ok = ok && file_write_all(out, frames->d_buf, frames->d_size) &&
         file_write_all(out, &header, sizeof header) &&
         file_write_all(out, rows.items, rows.count * sizeof *rows.items);
    vec_free(&rows);
    return ok;
}

int remote_index_build(int fd, Elf64_Phdr *segment, uint64_t *header_address)
{
    struct elf_file file = {0};
    if (elf_file_open(&file, fd, "", NULL) != WICK_OK)
        return -1;
    const struct elf_section *const section = elf_file_section(&file, ".eh_frame");
    const Elf_Data *const frames = section ? elf_file_section_data(&file, section) : NULL;
    int out = frames ? memfd_create("index", MFD_CLOEXEC) : -1;

    if (out >= 0 && write_indexed(out, frames)) {
        *segment = (Elf64_Phdr){.p_vaddr = section->header.sh_addr,
                                .p_filesz = (uint64_t)lseek(out, 0, SEEK_END)};
        *header_address = segment->p_vaddr + frames->d_size;
    } else if (out >= 0) {
        close(out);
        out = -1;
    }
    elf_file_close(&file);
    return out;
}
