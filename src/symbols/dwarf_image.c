#include "symbols/dwarf_image.h"

#include <endian.h>
#include <libdeflate.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

static const char *const WANTED[] = {"info", "abbrev",      "str",    "line",    "line_str",
                                     "addr", "str_offsets", "ranges", "rnglists"};

enum { N_WANTED = ARRAY_COUNT(WANTED), NAME_BYTES = 24, MIN_MAPPED_BYTES = 256 << 10 };

/* The image's first page. Section 0 is null, 1 is `names`, and the wanted ones follow. */
struct image_head {
    Elf64_Ehdr header;
    Elf64_Shdr sections[2 + N_WANTED];
    char names[1 + N_WANTED][NAME_BYTES];
};

/* Where a section's contents are, and what becomes of them. */
struct source {
    uint64_t offset;
    uint64_t size; /* 0: absent. */
    uint64_t inflated_size;
    enum { PLAIN, ZLIB, LEFT_TO_LIBDW } packing;
};

static void skip_zlib_header(struct source *source, size_t size)
{
    source->packing = ZLIB;
    source->offset += size;
    source->size -= size;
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
    source->inflated_size = narrow ? header.narrow.ch_size : header.wide.ch_size;
    if (header.wide.ch_type == ELFCOMPRESS_ZLIB) {
        skip_zlib_header(source, size);
        return true;
    }
    source->packing = LEFT_TO_LIBDW; /* Since 0.189 it knows zstd. */
    return !narrow;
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
    source->inflated_size = be64toh(size);
    skip_zlib_header(source, sizeof header);
    return true;
}

static bool find_source(const struct elf_file *file, const char *suffix, struct source *source)
{
    char name[NAME_BYTES];

    snprintf(name, sizeof name, ".debug_%s", suffix);
    const struct elf_section *const standard = elf_file_section(file, name);
    snprintf(name, sizeof name, ".zdebug_%s", suffix);
    const struct elf_section *const section = standard ?: elf_file_section(file, name);

    *source = (struct source){0};
    if (!section)
        return true;
    source->offset = section->header.sh_offset;
    source->size = section->header.sh_size;
    const uint64_t file_size = (uint64_t)file->status.st_size;
    if (source->offset > file_size || source->size > file_size - source->offset)
        return false;
    if (!standard)
        return read_gnu_header(file, source);
    return !(section->header.sh_flags & SHF_COMPRESSED) || read_compression_header(file, source);
}

static bool inflate_section(const struct elf_file *file, const struct source *source, uint8_t *out)
{
    struct libdeflate_decompressor *const inflater = libdeflate_alloc_decompressor();
    void *const packed = source->size <= DWARF_MAX_INFLATED_BYTES ? malloc(source->size) : NULL;
    const bool ok = inflater && packed &&
                    elf_file_read_offset(file, source->offset, packed, source->size) &&
                    libdeflate_zlib_decompress(inflater, packed, source->size, out,
                                               source->inflated_size, NULL) == LIBDEFLATE_SUCCESS;
    free(packed);
    libdeflate_free_decompressor(inflater);
    return ok;
}

/* `out` is as far into its page as the section is into the file's. */
static bool load_section(const struct elf_file *file, const struct source *source, uint8_t *out)
{
    const size_t slack = source->offset % (size_t)getpagesize();

    if (source->packing == ZLIB)
        return inflate_section(file, source, out);
    if (source->packing == PLAIN && source->size >= MIN_MAPPED_BYTES)
        return mmap(out - slack, slack + source->size, PROT_READ, MAP_PRIVATE | MAP_FIXED, file->fd,
                    (off_t)(source->offset - slack)) != MAP_FAILED;
    return elf_file_read_offset(file, source->offset, out, source->size);
}

/* Fills in the headers, and returns the size of the image. */
static size_t lay_out(struct image_head *head, const struct elf_file *file,
                      const struct source sources[static N_WANTED])
{
    const size_t page = (size_t)getpagesize();
    size_t size = page;

    head->header = (Elf64_Ehdr){.e_type = ET_DYN,
                                .e_machine = file->header.e_machine,
                                .e_version = EV_CURRENT,
                                .e_shoff = offsetof(struct image_head, sections),
                                .e_ehsize = sizeof(Elf64_Ehdr),
                                .e_shentsize = sizeof(Elf64_Shdr),
                                .e_shnum = ARRAY_COUNT(head->sections),
                                .e_shstrndx = 1};
    memcpy(head->header.e_ident, file->header.e_ident, EI_NIDENT);
    head->header.e_ident[EI_CLASS] = ELFCLASS64;
    head->sections[1] = (Elf64_Shdr){.sh_type = SHT_STRTAB,
                                     .sh_offset = offsetof(struct image_head, names),
                                     .sh_size = sizeof head->names};

    for (size_t i = 0; i < N_WANTED; i++) {
        const struct source *const source = &sources[i];
        if (source->size == 0)
            continue;
        snprintf(head->names[1 + i], NAME_BYTES, ".debug_%s", WANTED[i]);
        head->sections[2 + i] = (Elf64_Shdr){
            .sh_name = (1 + i) * NAME_BYTES,
            .sh_type = SHT_PROGBITS,
            .sh_flags = source->packing == LEFT_TO_LIBDW ? SHF_COMPRESSED : 0,
            .sh_offset = size + source->offset % page,
            .sh_size = source->packing == ZLIB ? source->inflated_size : source->size,
        };
        /* At least a page of zeros follows, which ends a string that a corrupt file does not. */
        size += (head->sections[2 + i].sh_size / page + 3) * page;
    }
    return size;
}

static bool build_image(struct dwarf_image *image, const struct elf_file *file)
{
    struct source sources[N_WANTED];
    struct image_head head = {0};
    uint64_t allowance = DWARF_MAX_INFLATED_BYTES;

    for (size_t i = 0; i < N_WANTED; i++) {
        if (!find_source(file, WANTED[i], &sources[i]) || sources[i].inflated_size > allowance)
            return false;
        allowance -= sources[i].inflated_size;
    }
    image->size = lay_out(&head, file, sources);
    void *const bytes = mmap(NULL, image->size, PROT_READ | PROT_WRITE,
                             MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (bytes == MAP_FAILED)
        return false;
    image->bytes = memcpy(bytes, &head, sizeof head);
    for (size_t i = 0; i < N_WANTED; i++)
        if (sources[i].size > 0 &&
            !load_section(file, &sources[i], image->bytes + head.sections[2 + i].sh_offset))
            return false;
    return true;
}

bool dwarf_image_open(struct dwarf_image *image, const struct elf_file *file)
{
    *image = (struct dwarf_image){0};
    if (build_image(image, file))
        image->elf = elf_memory((char *)image->bytes, image->size);
    if (image->elf)
        image->dwarf = dwarf_begin_elf(image->elf, DWARF_C_READ, NULL);
    if (!image->dwarf)
        dwarf_image_close(image);
    return image->dwarf != NULL;
}

void dwarf_image_close(struct dwarf_image *image)
{
    dwarf_end(image->dwarf);
    elf_end(image->elf);
    if (image->bytes)
        munmap(image->bytes, image->size);
    *image = (struct dwarf_image){0};
}
