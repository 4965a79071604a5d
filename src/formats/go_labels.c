#include "formats/go_labels.h"

/* Takes what follows a backslash. Escapes by number, which Go keeps for what cannot be shown, stay
 * as they are written. */
static char take_escape(struct slice *text)
{
    static const char letters[] = "abfnrtv\\\"", meanings[] = "\a\b\f\n\r\t\v\\\"";
    const char *const letter = slice_is_empty(*text) ? NULL : strchr(letters, *text->at);
    if (!letter)
        return '\\';
    text->at++;
    return meanings[letter - letters];
}

static bool take_quoted(struct reading *reading, struct slice *text, const char **value)
{
    if (!take_literal(text, "\""))
        return false;
    reading->scratch.count = 0;
    while (!slice_is_empty(*text)) {
        char c = *text->at++;
        const bool is_end = c == '"';
        if (c == '\\')
            c = take_escape(text);
        if (!profile_allocated(reading->profile, vec_push(&reading->scratch, is_end ? 0 : c)))
            return false;
        if (is_end) {
            *value = profile_intern(reading->profile, reading->scratch.items);
            return true;
        }
    }
    return false;
}

void go_labels_read(struct reading *reading, struct slice text)
{
    struct slice rest = text;
    bool is_whole = take_literal(&rest, "{");
    while (is_whole && !take_literal(&rest, "}")) {
        struct wick_label label = {0};
        is_whole = take_quoted(reading, &rest, &label.key) && take_literal(&rest, ":") &&
                   take_quoted(reading, &rest, &label.text);
        if (is_whole && *label.key && *label.text)
            reading_label(reading, label);
        take_literal(&rest, ",");
    }
    if (!is_whole)
        reading_fail_expected(reading, "labels such as {\"key\": \"value\"}", text);
}
