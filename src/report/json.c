#include "report/json.h"

#include "base/error.h"
#include "base/utf8.h"

#include <stdlib.h>

json_t *report_json_text(const char *text)
{
    if (utf8_is_valid(text))
        return json_string_nocheck(text);
    char *const repaired = utf8_repair(text);
    json_t *const string = json_string(repaired);
    free(repaired);
    return string;
}

json_t *report_json_append(json_t *array, json_t *item)
{
    if (json_array_append_new(array, item) == 0)
        return array;
    json_decref(array);
    return NULL;
}

/* DEL is the one control character that Jansson leaves raw. */
static int print_piece(const char *piece, size_t size, void *out)
{
    for (size_t i = 0; i < size; i++) {
        if (piece[i] == '\x7f')
            fputs("\\u007F", out);
        else
            putc_unlocked(piece[i], (FILE *)out);
    }
    return 0;
}

bool report_json_write(json_t *value, FILE *out)
{
    const bool printed = value && json_dump_callback(value, print_piece, out,
                                                     JSON_ENSURE_ASCII | JSON_ENCODE_ANY) == 0;
    json_decref(value);
    return printed;
}

int report_json_print(json_t *document, FILE *out, struct wick_error *err)
{
    if (!report_json_write(document, out))
        return wick_fail_memory(err);
    fputc('\n', out);
    return WICK_OK;
}
