/* image.h: tells one ELF object from another, the same way in memory and in a file, so that the
 * agent never takes names from a file other than the one that ran. Async-signal-safe. */
#ifndef WICK_SYS_IMAGE_H
#define WICK_SYS_IMAGE_H

#include <elf.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { IMAGE_MAX_BUILD_ID = 39, IMAGE_MAX_VIEW = 4096 };

/* Has no padding, and unused bytes are zero: compare it with memcmp. */
struct image_identity {
    uint64_t fingerprint; /* Only without a build id: a hash of the headers and function bounds. */
    uint8_t build_id_size;
    uint8_t build_id[IMAGE_MAX_BUILD_ID];
};

struct image {
    const Elf64_Phdr *segments;
    size_t n_segments;
    /* Returns the first `size` (at most IMAGE_MAX_VIEW) bytes of a segment, or NULL. Asked only
     * for bytes in a readable PT_LOAD. They must stay valid until the next call. */
    const uint8_t *(*view)(void *context, const Elf64_Phdr *segment, size_t size);
    void *context;
};

void image_identify(const struct image *image, struct image_identity *identity);

/* The first segment of a type, or NULL. */
const Elf64_Phdr *image_segment(const struct image *image, uint32_t type);

struct image_range {
    uint64_t start, end;
};

/* The ELF addresses from the page of the first PT_LOAD with all of `flags` to the end of the last.
 * The kernel leaves the gaps between a program's segments free, and other objects may lie there. */
struct image_range image_range(const struct image *image, uint32_t flags);

/* The readable PT_LOAD whose file bytes hold all of `inner`, or NULL. */
const Elf64_Phdr *image_load_holding(const struct image *image, const Elf64_Phdr *inner);

/* Whether this is the header of a 64-bit ELF file for the machine that wick was built for. */
bool image_is_native(const Elf64_Ehdr *header);

/* The same for any processor that wick runs on: enough to name the file's code. */
bool image_is_supported(const Elf64_Ehdr *header);

uint64_t image_hash(uint64_t seed, const void *bytes, size_t size);

#endif
