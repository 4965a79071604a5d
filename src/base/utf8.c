#include "base/utf8.h"

#include <stdlib.h>
#include <string.h>

size_t utf8_decode(const char *text, uint32_t *code_point)
{
    static const uint32_t least_of_length[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *const bytes = (const unsigned char *)text;

    *code_point = bytes[0];
    if (bytes[0] < 0x80)
        return 1;
    if (bytes[0] < 0xc0 || bytes[0] >= 0xf8)
        return 0;

    const size_t length = bytes[0] < 0xe0 ? 2 : bytes[0] < 0xf0 ? 3 : 4;
    uint32_t value = bytes[0] & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        value = value << 6 | (bytes[i] & 0x3f);
    }
    if (value < least_of_length[length] || value > 0x10ffff || (value >= 0xd800 && value <= 0xdfff))
        return 0;
    *code_point = value;
    return length;
}

bool utf8_is_valid(const char *text)
{
    while (*text) {
        uint32_t code_point;
        const size_t length = utf8_decode(text, &code_point);
        if (length == 0)
            return false;
        text += length;
    }
    return true;
}

char *utf8_repair(const char *text)
{
    static const char replacement[3] = {'\xef', '\xbf', '\xbd'};
    char *const repaired = malloc(strlen(text) * sizeof replacement + 1);
    if (!repaired)
        return NULL;

    char *out = repaired;
    while (*text) {
        uint32_t code_point;
        const size_t length = utf8_decode(text, &code_point);
        out = length ? mempcpy(out, text, length) : mempcpy(out, replacement, sizeof replacement);
        text += length ? length : 1;
    }
    *out = '\0';
    return repaired;
}
