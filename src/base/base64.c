#include "base/base64.h"

bool base64_append(byte_vec *text, const void *bytes, size_t size)
{
    static const uint8_t digits[] =
        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    if (!vec_reserve(text, (size + 2) / 3 * 4))
        return false;
    for (size_t at = 0; at < size; at += 3) {
        const uint8_t *const in = (const uint8_t *)bytes + at;
        const size_t left = size - at;
        const uint32_t group =
            (uint32_t)in[0] << 16 | (left > 1 ? in[1] : 0U) << 8 | (left > 2 ? in[2] : 0U);
        const uint8_t out[] = {digits[group >> 18], digits[group >> 12 & 63],
                               left > 1 ? digits[group >> 6 & 63] : '=',
                               left > 2 ? digits[group & 63] : '='};
        if (!vec_append(text, out, sizeof out))
            return false;
    }
    return true;
}

char *base64_encode(const void *bytes, size_t size)
{
    byte_vec text = {0};
    if (base64_append(&text, bytes, size) && vec_push(&text, '\0'))
        return (char *)text.items;
    vec_free(&text);
    return NULL;
}
