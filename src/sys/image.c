#include "sys/image.h"

#include "sys/machine.h"

#include <string.h>

bool image_is_supported(const Elf64_Ehdr *header)
{
    return memcmp(header->e_ident, ELFMAG, SELFMAG) == 0 &&
           header->e_ident[EI_CLASS] == ELFCLASS64 &&
           (header->e_machine == EM_X86_64 || header->e_machine == EM_AARCH64) &&
           header->e_phentsize == sizeof(Elf64_Phdr);
}

bool image_is_native(const Elf64_Ehdr *header)
{
    return image_is_supported(header) && header->e_machine == MACHINE_ELF;
}

static uint64_t mix(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * 0x9e3779b97f4a7c15;
    return hash ^ (hash >> 29);
}

uint64_t image_hash(uint64_t seed, const void *bytes, size_t size)
{
    const uint8_t *at = bytes;
    uint64_t hash = mix(seed, size);
    for (; size >= sizeof(uint64_t); at += sizeof(uint64_t), size -= sizeof(uint64_t)) {
        uint64_t word;
        memcpy(&word, at, sizeof word);
        hash = mix(hash, word);
    }
    for (; size > 0; size--)
        hash = mix(hash, *at++);
    return hash;
}

const Elf64_Phdr *image_segment(const struct image *image, uint32_t type)
{
    for (size_t i = 0; i < image->n_segments; i++)
        if (image->segments[i].p_type == type)
            return &image->segments[i];
    return NULL;
}

struct image_range image_range(const struct image *image, uint32_t flags)
{
    struct image_range range = {0};
    for (const Elf64_Phdr *load = image->segments; load < image->segments + image->n_segments;
         load++) {
        if (load->p_type != PT_LOAD || (load->p_flags & flags) != flags)
            continue;
        range.start = range.end == 0 ? page_round_down(load->p_vaddr) : range.start;
        range.end = load->p_vaddr + load->p_memsz;
    }
    return range;
}

const Elf64_Phdr *image_load_holding(const struct image *image, const Elf64_Phdr *inner)
{
    for (size_t i = 0; i < image->n_segments; i++) {
        const Elf64_Phdr *load = &image->segments[i];
        const uint64_t offset = inner->p_vaddr - load->p_vaddr;
        if (load->p_type == PT_LOAD && (load->p_flags & PF_R) && offset <= load->p_filesz &&
            inner->p_filesz <= load->p_filesz - offset)
            return load;
    }
    return NULL;
}

/* The start of a segment, if the loader maps it and nothing relocates it. */
static const uint8_t *view_constant(const struct image *image, const Elf64_Phdr *segment,
                                    size_t *size)
{
    const Elf64_Phdr *load = segment ? image_load_holding(image, segment) : NULL;
    if (!load || ((load->p_flags & PF_W) && segment->p_type == PT_LOAD))
        return NULL;
    *size = segment->p_filesz < IMAGE_MAX_VIEW ? segment->p_filesz : IMAGE_MAX_VIEW;
    return image->view(image->context, segment, *size);
}

static bool find_build_id(const struct image *image, const Elf64_Phdr *segment,
                          struct image_identity *identity)
{
    const size_t slack = segment->p_align == 8 ? 7 : 3;
    size_t size = 0;
    const uint8_t *notes = view_constant(image, segment, &size);

    for (size_t at = 0; notes && at + sizeof(Elf64_Nhdr) <= size;) {
        Elf64_Nhdr note;
        memcpy(&note, notes + at, sizeof note);
        const size_t name = at + sizeof note;
        const size_t value = (name + note.n_namesz + slack) & ~slack;
        if (value + note.n_descsz > size)
            break;
        if (note.n_type == NT_GNU_BUILD_ID && note.n_namesz == sizeof "GNU" &&
            memcmp(notes + name, "GNU", sizeof "GNU") == 0 && note.n_descsz > 0 &&
            note.n_descsz <= IMAGE_MAX_BUILD_ID) {
            identity->build_id_size = (uint8_t)note.n_descsz;
            memcpy(identity->build_id, notes + value, note.n_descsz);
            return true;
        }
        at = (value + note.n_descsz + slack) & ~slack;
    }
    return false;
}

void image_identify(const struct image *image, struct image_identity *identity)
{
    *identity = (struct image_identity){0};
    for (size_t i = 0; i < image->n_segments; i++)
        if (image->segments[i].p_type == PT_NOTE &&
            find_build_id(image, &image->segments[i], identity))
            return;

    /* The first page has the sizes of all segments and usually the exported names; .eh_frame_hdr
     * has the starts of functions; and the first code refers to the rest. */
    const Elf64_Phdr *hashed[] = {image_segment(image, PT_LOAD),
                                  image_segment(image, PT_GNU_EH_FRAME), NULL};
    for (size_t i = 0; i < image->n_segments && !hashed[2]; i++)
        if (image->segments[i].p_type == PT_LOAD && (image->segments[i].p_flags & PF_X))
            hashed[2] = &image->segments[i];

    uint64_t hash = image_hash(0, image->segments, image->n_segments * sizeof(Elf64_Phdr));
    for (size_t i = 0; i < 3; i++) {
        size_t size;
        const uint8_t *bytes = view_constant(image, hashed[i], &size);
        if (bytes)
            hash = image_hash(hash, bytes, size);
    }
    identity->fingerprint = hash;
}
