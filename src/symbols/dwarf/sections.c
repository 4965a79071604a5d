#include "symbols/dwarf/sections.h"

#include "base/library.h"
#include "symbols/dwarf/section_cache.h"

#include <endian.h>
#include <libdeflate.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#define DAMAGED "is damaged"

enum { MIN_MAPPED_BYTES = 256 << 10, COMPRESSION_ZSTD = 2 /* Not in an older elf.h. */ };

/* Where a section's contents are, and what becomes of them. */
struct source {
    uint64_t offset;
    uint64_t size; /* 0: absent. */
    uint64_t inflated_size;
    uint32_t compression; /* 0, or as ELF numbers them. */
};

static size_t (*zstd_decompress)(void *to, size_t capacity, const void *from, size_t size);

void dwarf_section_name(enum dwarf_section section, bool is_split,
                        char name[static DWARF_NAME_BYTES])
{
    static const char *const names[DWARF_N_SECTIONS] = {
        "info",        "abbrev", "str",      "line",     "line_str", "addr",
        "str_offsets", "ranges", "rnglists", "cu_index", "aranges"};
    snprintf(name, DWARF_NAME_BYTES, ".debug_%s%s", names[section],
             is_split && section != DWARF_CU_INDEX ? ".dwo" : "");
}

static bool read_compression_header(const struct elf_file *file, struct source *source)
{
    const bool narrow = file->header.e_ident[EI_CLASS] == ELFCLASS32;
    union {
        Elf32_Chdr narrow;
        Elf64_Chdr wide;
    } header;
    const size_t size = narrow ? sizeof header.narrow : sizeof header.wide;

    if (source->size <= size || !elf_file_read_offset(file, source->offset, &header, size))
        return false;
    *source =
        (struct source){source->offset + size, source->size - size,
                        narrow ? header.narrow.ch_size : header.wide.ch_size, header.wide.ch_type};
    return source->compression != 0;
}

/* A .zdebug section starts with "ZLIB" and a big-endian size. */
static bool read_gnu_header(const struct elf_file *file, struct source *source)
{
    uint8_t header[12];
    uint64_t size;

    if (source->size <= sizeof header ||
        !elf_file_read_offset(file, source->offset, header, sizeof header))
        return false;
    memcpy(&size, header + 4, sizeof size);
    *source = (struct source){source->offset + sizeof header, source->size - sizeof header,
                              be64toh(size), ELFCOMPRESS_ZLIB};
    return true;
}

/* The last of its name, since in an object each type unit has a section before the code's. */
static bool find_source(const struct elf_file *file, const char *name, struct source *source)
{
    const struct elf_section *section = NULL;
    for (size_t i = 0; i < file->sections.count; i++) {
        const struct elf_section *const each = &file->sections.items[i];
        if (each->header.sh_type != SHT_NOBITS && each->header.sh_size > 0 &&
            (strcmp(each->name, name) == 0 ||
             (strncmp(each->name, ".z", 2) == 0 && strcmp(each->name + 2, name + 1) == 0)))
            section = each;
    }
    *source = (struct source){0};
    if (!section)
        return true;
    source->offset = section->header.sh_offset;
    source->size = section->header.sh_size;
    const uint64_t file_size = (uint64_t)file->status.st_size;
    if (source->offset > file_size || source->size > file_size - source->offset)
        return false;
    if (section->name[1] == 'z')
        return read_gnu_header(file, source);
    return !(section->header.sh_flags & SHF_COMPRESSED) || read_compression_header(file, source);
}

static const char *check_compression(uint32_t compression)
{
    const struct library_function function = {"ZSTD_decompress", &zstd_decompress};
    if (compression > COMPRESSION_ZSTD)
        return "is compressed in a way that wick does not know";
    if (compression == COMPRESSION_ZSTD && !zstd_decompress &&
        library_load((const char *[]){"libzstd.so.1", NULL}, "libzstd1", &function, 1, NULL) !=
            WICK_OK)
        return "is compressed with zstd, and libzstd1 is not installed";
    return NULL;
}

static bool inflate_zlib(const void *packed, size_t size, struct dwarf_bytes out)
{
    struct libdeflate_decompressor *const inflater = libdeflate_alloc_decompressor();
    const bool ok = inflater && libdeflate_zlib_decompress(inflater, packed, size, out.at, out.size,
                                                           NULL) == LIBDEFLATE_SUCCESS;
    libdeflate_free_decompressor(inflater);
    return ok;
}

static bool inflate_section(const struct elf_file *file, const struct source *source,
                            struct dwarf_bytes out, bool *is_mapped)
{
    *is_mapped = section_cache_map(&file->status, source->offset, out.at, out.size);
    if (*is_mapped)
        return true;
    void *const packed = source->size <= DWARF_MAX_INFLATED_BYTES ? malloc(source->size) : NULL;
    const bool ok = packed && elf_file_read_offset(file, source->offset, packed, source->size) &&
                    (source->compression == COMPRESSION_ZSTD
                         ? zstd_decompress(out.at, out.size, packed, source->size) == out.size
                         : inflate_zlib(packed, source->size, out));
    free(packed);
    if (ok && !elf_file_changed(file)) {
        section_cache_store(&file->status, source->offset, out.at, out.size);
        *is_mapped = section_cache_map(&file->status, source->offset, out.at, out.size);
    }
    return ok;
}

/* Unless it is compressed, `out` is as far into its page as the section is into the file's. */
static bool load_section(const struct elf_file *file, const struct source *source,
                         struct dwarf_bytes out, bool *is_mapped)
{
    const size_t slack = source->offset % (size_t)getpagesize();

    if (source->compression)
        return inflate_section(file, source, out, is_mapped);
    *is_mapped = source->size >= MIN_MAPPED_BYTES;
    if (*is_mapped)
        return mmap(out.at - slack, slack + out.size, PROT_READ, MAP_PRIVATE | MAP_FIXED, file->fd,
                    (off_t)(source->offset - slack)) != MAP_FAILED;
    return elf_file_read_offset(file, source->offset, out.at, out.size);
}

/* At least a page of zeros follows, which ends a string that a corrupt file does not. */
static size_t room_for(size_t size)
{
    const size_t page = (size_t)getpagesize();
    return size ? (size / page + 3) * page : 0;
}

static const char *load(struct dwarf_sections *sections, const struct elf_file *file, bool is_split)
{
    struct source sources[DWARF_N_SECTIONS];
    uint64_t allowance = DWARF_MAX_INFLATED_BYTES;

    for (enum dwarf_section i = 0; i < DWARF_N_SECTIONS; i++) {
        char name[DWARF_NAME_BYTES];
        dwarf_section_name(i, is_split, name);
        if (!find_source(file, name, &sources[i]))
            return DAMAGED;
        const char *const problem = check_compression(sources[i].compression);
        if (problem || sources[i].inflated_size > allowance)
            return problem ?: "would inflate to more than 1 GiB";
        allowance -= sources[i].inflated_size;
        sections->of[i].size = sources[i].compression ? sources[i].inflated_size : sources[i].size;
        sections->size += room_for(sections->of[i].size);
    }
    if (sections->size == 0)
        return DAMAGED;
    uint8_t *at = mmap(NULL, sections->size, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (at == MAP_FAILED)
        return "does not fit in memory";
    sections->memory = at;
    for (enum dwarf_section i = 0; i < DWARF_N_SECTIONS; i++) {
        if (sections->of[i].size == 0)
            continue;
        sections->of[i].at =
            at + (sources[i].compression ? 0 : sources[i].offset % (size_t)getpagesize());
        if (!load_section(file, &sources[i], sections->of[i], &sections->is_mapped[i]))
            return DAMAGED;
        at += room_for(sections->of[i].size);
    }
    return NULL;
}

const char *dwarf_sections_load(struct dwarf_sections *sections, const struct elf_file *file,
                                bool is_split)
{
    *sections = (struct dwarf_sections){0};
    const char *const problem = load(sections, file, is_split);
    if (problem)
        dwarf_sections_free(sections);
    return problem;
}

void dwarf_sections_page_out(const struct dwarf_sections *sections)
{
    for (enum dwarf_section i = 0; i < DWARF_N_SECTIONS; i++) {
        const struct dwarf_bytes section = sections->of[i];
        const size_t slack = (uintptr_t)section.at % (size_t)getpagesize();
        if (sections->is_mapped[i])
            madvise(section.at - slack, slack + section.size, MADV_DONTNEED);
    }
}

void dwarf_sections_free(struct dwarf_sections *sections)
{
    if (sections->memory)
        munmap(sections->memory, sections->size);
    *sections = (struct dwarf_sections){0};
}
