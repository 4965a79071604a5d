#include "symbols/dwarf/image.h"

enum { FIRST_SECTION = 2, N_GIVEN = DWARF_CU_INDEX };

/* All of the image. Section 0 is null, and 1 is `names`. The others have one byte each, until their
 * descriptors are pointed at the real contents. */
struct image_head {
    Elf64_Ehdr header;
    Elf64_Shdr sections[FIRST_SECTION + N_GIVEN];
    char names[1 + N_GIVEN][DWARF_NAME_BYTES];
};

static void write_head(struct image_head *head, const struct dwarf_bytes *sections, bool is_split)
{
    head->header = (Elf64_Ehdr){.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64,
                                            ELF_NATIVE_BYTE_ORDER, EV_CURRENT},
                                .e_type = ET_DYN,
                                .e_version = EV_CURRENT,
                                .e_shoff = offsetof(struct image_head, sections),
                                .e_ehsize = sizeof(Elf64_Ehdr),
                                .e_shentsize = sizeof(Elf64_Shdr),
                                .e_shnum = ARRAY_COUNT(head->sections),
                                .e_shstrndx = 1};
    head->sections[1] = (Elf64_Shdr){.sh_type = SHT_STRTAB,
                                     .sh_offset = offsetof(struct image_head, names),
                                     .sh_size = sizeof head->names};
    for (unsigned i = 0; i < N_GIVEN; i++) {
        if (sections[i].size == 0)
            continue;
        dwarf_section_name(i, is_split, head->names[1 + i]);
        head->sections[FIRST_SECTION + i] = (Elf64_Shdr){
            .sh_name = (1 + i) * DWARF_NAME_BYTES, .sh_type = SHT_PROGBITS, .sh_size = 1};
    }
}

/* libdw reads a section's data in old versions, and its raw data in new ones. */
static bool point_at(Elf *elf, const struct dwarf_bytes *sections)
{
    for (size_t i = 0; i < N_GIVEN; i++) {
        if (sections[i].size == 0)
            continue;
        Elf_Scn *const section = elf_getscn(elf, FIRST_SECTION + i);
        Elf_Data *const data = elf_getdata(section, NULL), *const raw = elf_rawdata(section, NULL);
        if (!data || !raw)
            return false;
        data->d_buf = raw->d_buf = sections[i].at;
        data->d_size = raw->d_size = sections[i].size;
    }
    return true;
}

bool dwarf_image_open(struct dwarf_image *image,
                      const struct dwarf_bytes sections[static DWARF_N_SECTIONS], bool is_split)
{
    *image = (struct dwarf_image){.head = calloc(1, sizeof *image->head)};
    if (image->head) {
        write_head(image->head, sections, is_split);
        image->elf = elf_memory((char *)image->head, sizeof *image->head);
    }
    if (image->elf && point_at(image->elf, sections))
        image->dwarf = dwarf_begin_elf(image->elf, DWARF_C_READ, NULL);
    if (!image->dwarf)
        dwarf_image_close(image);
    return image->dwarf != NULL;
}

void dwarf_image_close(struct dwarf_image *image)
{
    dwarf_end(image->dwarf);
    elf_end(image->elf);
    free(image->head);
    *image = (struct dwarf_image){0};
}
