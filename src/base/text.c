#include "base/text.h"

#include "base/utf8.h"

#include <locale.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

enum { MAX_GROWTH = 4 }; /* One byte to "\xNN". */

/* One character, as it is shown. */
struct glyph {
    char shown[12];
    size_t source_size;
    size_t width;
};

static bool is_between(uint32_t code_point, uint32_t first, uint32_t last)
{
    return code_point >= first && code_point <= last;
}

static bool disturbs_layout(uint32_t c)
{
    return is_between(c, 0x80, 0x9f) || c == 0x61c || is_between(c, 0x200e, 0x200f) ||
           is_between(c, 0x2028, 0x202e) || is_between(c, 0x2066, 0x2069);
}

static locale_t utf8_locale;

static void load_utf8_locale(void)
{
    utf8_locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
}

/* The process's locale may be anything, and is its host's to set. */
static size_t columns_of(uint32_t c)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_utf8_locale);
    locale_t before = uselocale(utf8_locale);
    const int columns = wcwidth((wchar_t)c);
    uselocale(before);
    return columns < 0 ? 1 : (size_t)columns;
}

static struct glyph glyph_at(const char *text)
{
    uint32_t c;
    struct glyph glyph = {.source_size = utf8_decode(text, &c)};
    if (glyph.source_size == 0 || c < ' ' || c == 0x7f) {
        glyph.source_size = 1;
        glyph.width = (size_t)snprintf(glyph.shown, sizeof glyph.shown, "\\x%02x", (uint8_t)*text);
    } else if (disturbs_layout(c)) {
        glyph.width = (size_t)snprintf(glyph.shown, sizeof glyph.shown, "\\u%04x", c);
    } else {
        memcpy(glyph.shown, text, glyph.source_size);
        glyph.width = c < 0x80 ? 1 : columns_of(c);
    }
    return glyph;
}

char *text_escape(const char *text)
{
    char *const escaped = malloc(strlen(text) * MAX_GROWTH + 1);
    if (!escaped)
        return NULL;
    char *out = escaped;
    while (*text) {
        const struct glyph glyph = glyph_at(text);
        out = stpcpy(out, glyph.shown);
        text += glyph.source_size;
    }
    *out = '\0';
    return escaped;
}

/* Batches the characters, since stderr would write each by itself. */
static void print_until(FILE *out, const char *text, const char *end)
{
    while (text < end) {
        char batch[1024];
        char *batch_end = batch;
        while (text < end && batch_end + sizeof(struct glyph) < batch + sizeof batch) {
            const struct glyph glyph = glyph_at(text);
            batch_end = stpcpy(batch_end, glyph.shown);
            text += glyph.source_size;
        }
        fwrite(batch, 1, (size_t)(batch_end - batch), out);
    }
}

void text_print(FILE *out, const char *text)
{
    print_until(out, text, text + strlen(text));
}

void text_print_wrapped(FILE *out, const char *text, size_t indent, size_t width)
{
    for (;;) {
        const char *end = text + (width > indent ? text_head(text, width - indent) : strlen(text));
        if (*end) {
            const char *const space = memrchr(text, ' ', (size_t)(end - text) + 1);
            end = space ? space : strchrnul(end, ' ');
        }
        print_until(out, text, end);
        fputc('\n', out);
        text = end + strspn(end, " ");
        if (!*text)
            return;
        fprintf(out, "%*s", (int)indent, "");
    }
}

size_t text_width(const char *text)
{
    size_t width = 0;
    while (*text) {
        const struct glyph glyph = glyph_at(text);
        width += glyph.width;
        text += glyph.source_size;
    }
    return width;
}

size_t text_head(const char *text, size_t width)
{
    size_t size = 0;
    while (text[size]) {
        const struct glyph glyph = glyph_at(text + size);
        if (glyph.width > width)
            break;
        width -= glyph.width;
        size += glyph.source_size;
    }
    return size;
}

const char *text_tail(const char *text, size_t width)
{
    for (size_t left = text_width(text); left > width;) {
        const struct glyph glyph = glyph_at(text);
        left -= glyph.width;
        text += glyph.source_size;
    }
    return text;
}

char *text_trim(char *text)
{
    static const char blanks[] = " \t\r\n";
    text += strspn(text, blanks);
    for (char *end = strchr(text, '\0'); end > text && strchr(blanks, end[-1]);)
        *--end = '\0';
    return text;
}

char *text_shell_word(const char *name)
{
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789+,-./:@_";
    static const char quoted_quote[] = "'\\''";
    const char *const quote = name[strspn(name, plain)] ? "'" : "";
    char *const word = malloc(strlen(name) * strlen(quoted_quote) + sizeof "'./'");
    if (!word)
        return NULL;
    char *end = stpcpy(stpcpy(word, quote), name[0] == '-' && name[1] ? "./" : "");
    for (const char *at = name; *at; at++)
        end = *at == '\'' ? stpcpy(end, quoted_quote) : mempcpy(end, at, 1);
    stpcpy(end, quote);
    return word;
}
