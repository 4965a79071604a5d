#include "formats/go_labels.h"

static bool put(struct reading *reading, char c)
{
    return profile_allocated(reading->profile, vec_push(&reading->scratch, c));
}

static void put_character(struct reading *reading, uint32_t c)
{
    const int n_more = (c >= 0x80) + (c >= 0x800) + (c >= 0x10000);
    put(reading, (char)(n_more ? 0xff80 >> n_more | c >> 6 * n_more : c));
    for (int i = n_more; i-- > 0;)
        put(reading, (char)(0x80 | (c >> 6 * i & 0x3f)));
}

/* Takes what follows a backslash. An escape that is unknown, or of NUL, stays as it is written. */
static void take_escape(struct reading *reading, struct slice *text)
{
    static const char letters[] = "abfnrtv\\\"", meanings[] = "\a\b\f\n\r\t\v\\\"";
    const int c = slice_is_empty(*text) ? ' ' : (unsigned char)*text->at;
    const char *const letter = strchr(letters, c);
    const size_t n_digits = c == 'x' ? 2 : c == 'u' ? 4 : c == 'U' ? 8 : 0;
    uint64_t number = 0;
    if (n_digits > 0 && slice_size(*text) > n_digits) {
        struct slice digits = {text->at + 1, text->at + 1 + n_digits};
        if (!take_hex(&digits, &number) || !slice_is_empty(digits) || number > 0x10ffff)
            number = 0;
    }
    if (number != 0 && c != 'x')
        put_character(reading, (uint32_t)number);
    else
        put(reading, (char)(number ? (int)number : letter ? meanings[letter - letters] : '\\'));
    text->at += number ? 1 + n_digits : letter != NULL;
}

static bool take_quoted(struct reading *reading, struct slice *text, const char **value)
{
    reading->scratch.count = 0;
    while (!slice_is_empty(*text) && reading_is_sound(reading)) {
        const char c = *text->at++;
        if (c == '\\') {
            take_escape(reading, text);
        } else if (c != '"') {
            put(reading, c);
        } else if (put(reading, '\0')) {
            *value = profile_intern(reading->profile, reading->scratch.items);
            return true;
        }
    }
    return false;
}

/* From Go 1.27, only text that needs quotes has them. */
static bool take_text(struct reading *reading, struct slice *text, const char *ends,
                      const char **value)
{
    if (take_literal(text, "\""))
        return take_quoted(reading, text, value);
    const char *const start = text->at;
    while (!slice_is_empty(*text) && !strchr(ends, *text->at))
        text->at++;
    *value = reading_text(reading, slice_trim((struct slice){start, text->at}));
    return !slice_is_empty(*text);
}

void go_labels_read(struct reading *reading, struct slice text)
{
    struct slice rest = text;
    bool is_whole = take_literal(&rest, "{");
    while (is_whole && !take_literal(&rest, "}")) {
        struct wick_label label = {0};
        is_whole = take_text(reading, &rest, ":,}", &label.key) && take_literal(&rest, ":") &&
                   take_text(reading, &rest, ",}", &label.text);
        if (is_whole && *label.key && *label.text)
            reading_label(reading, label);
        take_literal(&rest, ",");
    }
    if (!is_whole)
        reading_fail_expected(reading, "labels such as {\"key\": \"value\"}", text);
}
