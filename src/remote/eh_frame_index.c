#include "remote/eh_frame_index.h"

#include "base/file.h"
#include "symbols/fde_table.h"

#include <dwarf.h>
#include <sys/mman.h>
#include <unistd.h>

/* Each row has the code's start and the entry, both relative to the index. */
static bool write_index(int out, const struct range_index *entries, uint64_t frames_address,
                        uint64_t index_address)
{
    static const uint8_t version_and_encodings[] = {1, DW_EH_PE_udata4, DW_EH_PE_udata4,
                                                    DW_EH_PE_datarel | DW_EH_PE_sdata4};
    VEC(uint32_t) words = {0};
    bool ok = vec_push(&words, (uint32_t)frames_address) &&
              vec_push(&words, (uint32_t)entries->ranges.count);
    vec_for_each (entry, &entries->ranges)
        ok = ok && vec_push(&words, (uint32_t)(entry->start - index_address)) &&
             vec_push(&words, (uint32_t)(frames_address + entry->value - index_address));
    ok = ok && file_write_all(out, version_and_encodings, sizeof version_and_encodings) &&
         file_write_all(out, words.items, words.count * sizeof *words.items);
    vec_free(&words);
    return ok;
}

int remote_index_build(int fd, Elf64_Phdr *segment, uint64_t *header_address)
{
    struct elf_file file = {0};
    if (elf_file_open(&file, fd, "", NULL) != WICK_OK)
        return -1;
    struct fde_table table = {.file = &file};
    const Elf_Data *const frames = fde_table_scan(&table);
    int out = table.scanned.ranges.count > 0 ? memfd_create("index", MFD_CLOEXEC) : -1;
    const uint64_t address = out >= 0 ? elf_file_section(&file, ".eh_frame")->header.sh_addr : 0;

    if (out >= 0 && file_write_all(out, frames->d_buf, frames->d_size) &&
        write_index(out, &table.scanned, address, address + frames->d_size)) {
        *segment = (Elf64_Phdr){.p_vaddr = address, .p_filesz = (uint64_t)lseek(out, 0, SEEK_END)};
        *header_address = address + frames->d_size;
    } else if (out >= 0) {
        close(out);
        out = -1;
    }
    fde_table_free(&table);
    elf_file_close(&file);
    return out;
}
