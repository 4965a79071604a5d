#include "upload/sanitize.h"

#include "base/utf8.h"

#include <ctype.h>
#include <string.h>

char *sanitize_text(char *out, size_t capacity, const char *text)
{
    static const char replacement[] = "\xef\xbf\xbd";
    size_t used = 0;
    while (*text) {
        uint32_t code_point;
        const size_t length = (unsigned char)*text < 0x80 ? 1 : utf8_decode(text, &code_point);
        const size_t size = length ?: sizeof replacement - 1;
        if (used + size >= capacity)
            break;
        for (size_t i = 0; i < size; i++)
            out[used++] = (length ? text : replacement)[i];
        text += length ?: 1;
    }
    out[used] = '\0';
    return out;
}

char *sanitize_identifier(char *out, size_t capacity, const char *text)
{
    size_t used = 0;
    if (!*text || isdigit((unsigned char)*text))
        out[used++] = '_';
    for (; *text && used + 1 < capacity; text++) {
        if ((unsigned char)*text < 0x80 && isalnum((unsigned char)*text))
            out[used++] = *text;
        else if (used != 1 || out[0] != '_')
            out[used++] = '_';
    }
    out[used] = '\0';
    return out;
}
