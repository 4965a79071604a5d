#include "report/page.h"

#include "base/error.h"
#include "report/page_assets.h"

static bool put(byte_vec *html, const void *text)
{
    const size_t size = strlen(text);
    return vec_append(html, text, size);
}

/* Nothing in base64 can end an element or an attribute. */
static bool put_base64(byte_vec *html, const uint8_t *bytes, size_t size)
{
    static const uint8_t digits[] =
        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    if (!vec_reserve(html, (size + 2) / 3 * 4))
        return false;
    for (size_t at = 0; at < size; at += 3) {
        const size_t left = size - at;
        const uint32_t group = (uint32_t)bytes[at] << 16 | (left > 1 ? bytes[at + 1] : 0U) << 8 |
                               (left > 2 ? bytes[at + 2] : 0U);
        uint8_t *const out = html->items + html->count;
        out[0] = digits[group >> 18];
        out[1] = digits[group >> 12 & 63];
        out[2] = left > 1 ? digits[group >> 6 & 63] : '=';
        out[3] = left > 2 ? digits[group & 63] : '=';
        html->count += 4;
    }
    return true;
}

static bool put_policy(byte_vec *html, bool may_connect)
{
    return put(html, "\n<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
                     "base-uri 'none'; form-action 'none'; img-src data:; style-src 'sha256-") &&
           put_base64(html, page_style_hash, PAGE_HASH_BYTES) &&
           put(html, "'; script-src 'sha256-") &&
           put_base64(html, page_script_hash, PAGE_HASH_BYTES) &&
           put(html, may_connect ? "'; connect-src 'self'\">" : "'\">");
}

int page_write(const page_part_vec *parts, byte_vec *html, struct wick_error *err)
{
    bool is_whole = put(html, page_opening) && put_policy(html, !parts) && put(html, page_middle);
    for (size_t i = 0; is_whole && parts && i < parts->count; i++)
        is_whole = put(html, "<script type=\"application/octet-stream\" data-part>") &&
                   put_base64(html, parts->items[i].items, parts->items[i].count) &&
                   put(html, "</script>\n");
    return is_whole && put(html, page_closing) ? WICK_OK : wick_fail_memory(err);
}
