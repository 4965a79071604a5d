/* elf_file.h: an ELF file's segments, sections and dynamic entries, through libelf.
 * Everything is read rather than mapped, so a file that shrinks cannot cause a fault. */
#ifndef WICK_SYMBOLS_ELF_FILE_H
#define WICK_SYMBOLS_ELF_FILE_H

#include "base/error.h"
#include "base/vec.h"
#include "symbols/build_id.h"

#include <gelf.h>
#include <sys/stat.h>

/* A larger table is treated as absent. */
enum { ELF_MAX_TABLE_BYTES = 1 << 30 };

/* The only one that is read. */
enum {
    ELF_NATIVE_BYTE_ORDER = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? ELFDATA2LSB : ELFDATA2MSB
};

struct elf_section {
    const char *name;
    GElf_Shdr header;
};

/* A zeroed one is closed. */
struct elf_file {
    Elf *elf;
    int fd; /* -1 for an image in memory. */
    bool owns_fd;
    char *path;
    struct stat status; /* When it was opened. */
    GElf_Ehdr header;
    VEC(GElf_Phdr) segments;
    VEC(struct elf_section) sections; /* By section number. */
    Elf_Data *dynamic;
    struct build_id build_id;
    const struct private_folders *folders; /* More places for its debug files. May be NULL. */
};

/* `fd` stays the caller's. On failure, these leave the file closed. */
int elf_file_open(struct elf_file *file, int fd, const char *path, struct wick_error *err);
/* Opens only a regular file, so it never blocks on a FIFO or wakes a device. */
bool elf_file_open_path(struct elf_file *file, const char *path);
/* `image` must outlive the file. */
bool elf_file_open_memory(struct elf_file *file, void *image, size_t size);
void elf_file_close(struct elf_file *file);

/* Whether the file was written to since it was opened. */
bool elf_file_changed(const struct elf_file *file);

/* These return NULL if there is none. A named section must have contents. */
const struct elf_section *elf_file_section(const struct elf_file *file, const char *name);
const struct elf_section *elf_file_code_section(const struct elf_file *file, uint64_t address);
const GElf_Phdr *elf_file_segment(const struct elf_file *file, uint32_t type);

/* The value of a DT_ entry, or 0. */
uint64_t elf_file_dynamic(const struct elf_file *file, int64_t tag);

/* Whether the address is in an executable section, or with no sections such a segment. */
bool elf_file_is_code(const struct elf_file *file, uint64_t address);

/* Contents, by section or by virtual address; or NULL. They last until the file is closed. */
Elf_Data *elf_file_section_data(const struct elf_file *file, const struct elf_section *section);
Elf_Data *elf_file_data(const struct elf_file *file, uint64_t address, uint64_t size,
                        Elf_Type type);

/* Copies up to `size` bytes from a virtual address, and returns how many there were. */
size_t elf_file_read(const struct elf_file *file, uint64_t address, void *bytes, size_t size);

/* Copies exactly `size` bytes from a file offset, or returns false. */
bool elf_file_read_offset(const struct elf_file *file, uint64_t offset, void *bytes, size_t size);

/* The string at `offset` in a string table, or NULL if it is empty or runs outside the table. */
const char *elf_string(const Elf_Data *strings, uint64_t offset);

#endif
