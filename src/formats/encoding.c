#include "formats/encoding.h"

#include "base/error.h"

#include <sys/param.h>

enum { SNIFFED_BYTES = 1024, BYTE_ORDER_MARK = 0xfeff, REPLACEMENT = 0xfffd, ESCAPE = 0x1b };
enum { HIGH_SURROGATE = 0xd800, LOW_SURROGATE = 0xdc00, SURROGATE_MASK = 0xfc00 };

enum encoding { UTF8, UTF16_LITTLE, UTF16_BIG };

static uint32_t unit_at(const uint8_t *bytes, enum encoding encoding)
{
    return encoding == UTF16_BIG ? bytes[0] << 8 | bytes[1] : bytes[1] << 8 | bytes[0];
}

/* Logs are often coloured, so the escape character counts as text. */
static bool is_binary(uint32_t c)
{
    return c < ' ' && (c < '\a' || c > '\r') && c != ESCAPE;
}

/* With no mark, UTF-16 shows by being mostly ASCII. */
static bool is_utf16(const uint8_t *bytes, size_t size, enum encoding encoding)
{
    const size_t n_units = MIN(size, SNIFFED_BYTES) / 2;
    if (n_units > 0 && unit_at(bytes, encoding) == BYTE_ORDER_MARK)
        return true;
    size_t n_ascii = 0;
    for (size_t i = 0; i < n_units; i++) {
        const uint32_t unit = unit_at(bytes + 2 * i, encoding);
        if (is_binary(unit))
            return false;
        n_ascii += unit < 0x80;
    }
    return n_units > 2 && n_ascii > n_units / 2;
}

static enum encoding encoding_of(const uint8_t *bytes, size_t size)
{
    if (is_utf16(bytes, size, UTF16_LITTLE))
        return UTF16_LITTLE;
    return is_utf16(bytes, size, UTF16_BIG) ? UTF16_BIG : UTF8;
}

/* A name may hold a stray control character. Protobuf is full of them. */
bool encoding_is_text(const uint8_t *bytes, size_t size)
{
    if (encoding_of(bytes, size) != UTF8)
        return true;
    const size_t n_bytes = MIN(size, SNIFFED_BYTES);
    size_t n_binary = 0;
    for (size_t i = 0; i < n_bytes; i++)
        n_binary += is_binary(bytes[i]);
    return !memchr(bytes, 0, n_bytes) && n_binary <= 2 + n_bytes / 32;
}

static uint8_t *put_utf8(uint8_t *out, uint32_t c)
{
    static const uint8_t leads[] = {0, 0xc0, 0xe0, 0xf0};
    const int n_more = (c >= 0x80) + (c >= 0x800) + (c >= 0x10000);
    *out++ = (uint8_t)(leads[n_more] | c >> (6 * n_more));
    for (int i = n_more - 1; i >= 0; i--)
        *out++ = (uint8_t)(0x80 | ((c >> (6 * i)) & 0x3f));
    return out;
}

/* `size` is even, and `out` has room for three bytes a unit. Returns the size written. */
static size_t decode_utf16(const uint8_t *bytes, size_t size, enum encoding encoding, uint8_t *out)
{
    uint8_t *const start = out;
    for (size_t at = 0; at < size; at += 2) {
        uint32_t c = unit_at(bytes + at, encoding);
        const uint32_t next = at + 2 < size ? unit_at(bytes + at + 2, encoding) : 0;
        if ((c & SURROGATE_MASK) == HIGH_SURROGATE && (next & SURROGATE_MASK) == LOW_SURROGATE) {
            c = 0x10000 + ((c - HIGH_SURROGATE) << 10) + (next - LOW_SURROGATE);
            at += 2;
        } else if ((c & SURROGATE_MASK) == HIGH_SURROGATE ||
                   (c & SURROGATE_MASK) == LOW_SURROGATE) {
            c = REPLACEMENT;
        }
        out = put_utf8(out, c);
    }
    return (size_t)(out - start);
}

/* `out` may be `bytes`. Returns the size written. */
static size_t unify_line_ends(const uint8_t *bytes, size_t size, uint8_t *out)
{
    size_t n_written = 0;
    for (size_t at = 0; at < size; at++) {
        if (bytes[at] != '\r')
            out[n_written++] = bytes[at];
        else if (at + 1 == size || bytes[at + 1] != '\n')
            out[n_written++] = '\n';
    }
    return n_written;
}

static int refuse_nul(struct slice text, struct wick_error *err)
{
    const char *const nul = slice_find(text, '\0');
    if (!nul)
        return WICK_OK;
    size_t line = 1;
    for (const char *at = text.at; at < nul; at++)
        line += *at == '\n';
    return wick_fail(err, WICK_ERR_FORMAT, "line %zu: the text is corrupt: it holds a NUL byte",
                     line);
}

int encoding_decode(const uint8_t *bytes, size_t size, byte_vec *copy, struct slice *text,
                    struct wick_error *err)
{
    const enum encoding encoding = encoding_of(bytes, size);
    if (encoding != UTF8) {
        if (size % 2 != 0)
            return wick_fail(err, WICK_ERR_FORMAT,
                             "at byte %zu: the UTF-16 text is cut short in a character", size - 1);
        if (!vec_reserve(copy, size / 2 * 3 + 1))
            return wick_fail_memory(err);
        size = decode_utf16(bytes, size, encoding, copy->items);
        bytes = copy->items;
    }
    if (size > 0 && memchr(bytes, '\r', size)) {
        if (encoding == UTF8 && !vec_reserve(copy, size))
            return wick_fail_memory(err);
        size = unify_line_ends(bytes, size, copy->items);
        bytes = copy->items;
    }
    *text = (struct slice){(const char *)bytes, (const char *)bytes + size};
    take_literal(text, "\xef\xbb\xbf");
    return refuse_nul(*text, err);
}
