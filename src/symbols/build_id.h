/* build_id.h: the GNU build id, which names the contents of an ELF file. */
#ifndef WICK_SYMBOLS_BUILD_ID_H
#define WICK_SYMBOLS_BUILD_ID_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { BUILD_ID_MAX_BYTES = 64, BUILD_ID_HEX_BYTES = 2 * BUILD_ID_MAX_BYTES + 1 };

struct build_id {
    size_t size; /* 0: there is none. */
    uint8_t bytes[BUILD_ID_MAX_BYTES];
};

/* Returns false, and an empty id, if `fd` is not an ELF file with a build id. */
bool build_id_read(int fd, struct build_id *id);

/* False if either is empty. */
bool build_id_equal(const struct build_id *a, const struct build_id *b);

void build_id_hex(const struct build_id *id, char hex[static BUILD_ID_HEX_BYTES]);

/* Returns false, and an empty id, unless `hex` is a whole number of bytes in hexadecimal. */
bool build_id_parse(const char *hex, struct build_id *id);

#endif
