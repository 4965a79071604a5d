#include "viewer/html.h"

#include "base/base64.h"
#include "base/error.h"

/* What cmake/embed_page.cmake makes of web/: the page, and the SHA-256 of the content of its one
 * style element and of its one script. */
enum { PAGE_HASH_BYTES = 32 };
extern const unsigned char page_html[];
extern const uint8_t page_style_hash[PAGE_HASH_BYTES], page_script_hash[PAGE_HASH_BYTES];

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
    /* The policy must come before all that it governs, and the data goes before the script. */
    const char *const page = (const char *)page_html;
    const char *const title = strstr(page, "\n<title>"), *const script = strstr(page, "<script");
    bool is_whole = vec_append(html, page, (size_t)(title - page)) && put_policy(html, !parts) &&
                    vec_append(html, title, (size_t)(script - title));
    for (size_t i = 0; is_whole && parts && i < parts->count; i++)
        is_whole = put(html, "<script type=\"application/octet-stream\" data-part>") &&
                   base64_append(html, parts->items[i].items, parts->items[i].count) &&
                   put(html, "</script>\n");
    return is_whole && put(html, script) ? WICK_OK : wick_fail_memory(err);
}
