#include "formats/encoding.h"

#include "base/error.h"

#include <errno.h>
#include <iconv.h>
#include <sys/param.h>

enum { SNIFFED_BYTES = 1024, ESCAPE = 0x1b };

/* Logs are often coloured, so the escape character counts as text. */
static bool is_binary(uint32_t c)
{
    return c < ' ' && (c < '\a' || c > '\r') && c != ESCAPE;
}

static bool is_utf16(const uint8_t *bytes, size_t size)
{
    return size >= 2 && (memcmp(bytes, "\xff\xfe", 2) == 0 || memcmp(bytes, "\xfe\xff", 2) == 0);
}

/* A name may hold a stray control character. Protobuf is full of them. */
bool encoding_is_text(const uint8_t *bytes, size_t size)
{
    if (is_utf16(bytes, size))
        return true;
    const size_t n_bytes = MIN(size, SNIFFED_BYTES);
    size_t n_binary = 0;
    for (size_t i = 0; i < n_bytes; i++)
        n_binary += is_binary(bytes[i]);
    return !memchr(bytes, 0, n_bytes) && n_binary <= 2 + n_bytes / 32;
}

static int decode_utf16(const uint8_t *bytes, size_t size, byte_vec *copy, struct wick_error *err)
{
    size_t left = size, room = size / 2 * 3;
    if (!vec_reserve(copy, room))
        return wick_fail_memory(err);
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    if ((intptr_t)converter == -1)
        return wick_fail_errno(err, "the C library cannot convert UTF-16");
    char *in = (char *)bytes, *out = (char *)copy->items;
    iconv(converter, &in, &left, &out, &room);
    const char *const fault = errno == EINVAL ? "is cut short in a character" : "is corrupt";
    iconv_close(converter);
    copy->count = (size_t)(out - (char *)copy->items);
    if (left > 0)
        return wick_fail(err, WICK_ERR_FORMAT, "at byte %zu: the UTF-16 text %s", size - left,
                         fault);
    return WICK_OK;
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
    if (is_utf16(bytes, size)) {
        const int status = decode_utf16(bytes, size, copy, err);
        if (status != WICK_OK)
            return status;
        size = copy->count;
        bytes = copy->items;
    }
    if (size > 0 && memchr(bytes, '\r', size)) {
        if (bytes != copy->items && !vec_reserve(copy, size + 1))
            return wick_fail_memory(err);
        size = unify_line_ends(bytes, size, copy->items);
        bytes = copy->items;
    }
    *text = (struct slice){(const char *)bytes, (const char *)bytes + size};
    take_literal(text, "\xef\xbb\xbf");
    return refuse_nul(*text, err);
}
