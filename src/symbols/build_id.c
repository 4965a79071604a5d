#include "symbols/build_id.h"

#include "symbols/elf_file.h"

bool build_id_read(int fd, struct build_id *id)
{
    struct elf_file file;

    *id = (struct build_id){0};
    if (elf_file_open(&file, fd, "", NULL) != WICK_OK)
        return false;
    *id = file.build_id;
    elf_file_close(&file);
    return id->size > 0;
}

bool build_id_equal(const struct build_id *a, const struct build_id *b)
{
    return a->size > 0 && a->size == b->size && memcmp(a->bytes, b->bytes, a->size) == 0;
}

void build_id_hex(const struct build_id *id, char hex[static BUILD_ID_HEX_BYTES])
{
    static const char digits[] = "0123456789abcdef";

    for (size_t i = 0; i < id->size; i++) {
        hex[2 * i] = digits[id->bytes[i] >> 4];
        hex[2 * i + 1] = digits[id->bytes[i] & 15];
    }
    hex[2 * id->size] = '\0';
}

bool build_id_parse(const char *hex, struct build_id *id)
{
    const size_t digits = strspn(hex, "0123456789abcdefABCDEF");
    id->size =
        hex[digits] == '\0' && digits % 2 == 0 && digits < BUILD_ID_HEX_BYTES ? digits / 2 : 0;
    for (size_t i = 0; i < id->size; i++)
        id->bytes[i] = (uint8_t)strtoul((char[]){hex[2 * i], hex[2 * i + 1], '\0'}, NULL, 16);
    return id->size > 0;
}
