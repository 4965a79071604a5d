#include "report/page.h"

#include "base/base64.h"
#include "base/error.h"
#include "report/page_assets.h"

static bool put(byte_vec *html, const void *text)
{
    const size_t size = strlen(text);
    return vec_append(html, text, size);
}

/* Nothing in base64 can end an element or an attribute. */
static bool put_policy(byte_vec *html, bool may_connect)
{
    return put(html, "\n<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
                     "base-uri 'none'; form-action 'none'; img-src data:; style-src 'sha256-") &&
           base64_append(html, page_style_hash, PAGE_HASH_BYTES) &&
           put(html, "'; script-src 'sha256-") &&
           base64_append(html, page_script_hash, PAGE_HASH_BYTES) &&
           put(html, may_connect ? "'; connect-src 'self'\">" : "'\">");
}

int page_write(const page_part_vec *parts, byte_vec *html, struct wick_error *err)
{
    bool is_whole = put(html, page_opening) && put_policy(html, !parts) && put(html, page_middle);
    for (size_t i = 0; is_whole && parts && i < parts->count; i++)
        is_whole = put(html, "<script type=\"application/octet-stream\" data-part>") &&
                   base64_append(html, parts->items[i].items, parts->items[i].count) &&
                   put(html, "</script>\n");
    return is_whole && put(html, page_closing) ? WICK_OK : wick_fail_memory(err);
}
