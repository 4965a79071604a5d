#include "report/print/csv.h"

#include "base/vec.h"

#define DIGITS "0123456789"

static bool skip_one(const char **text, const char *choices)
{
    const bool is_there = **text && strchr(choices, **text);
    *text += is_there;
    return is_there;
}

static bool skip_digits(const char **text)
{
    const size_t count = strspn(*text, DIGITS);
    *text += count;
    return count > 0;
}

static bool is_number(const char *text)
{
    skip_one(&text, "+-");
    if (!skip_digits(&text) || (skip_one(&text, ".") && !skip_digits(&text)))
        return false;
    if (skip_one(&text, "eE")) {
        skip_one(&text, "+-");
        if (!skip_digits(&text))
            return false;
    }
    skip_one(&text, "%");
    return !*text;
}

/* Spreadsheets trim blanks first, and East Asian ones take the full-width signs too. */
static bool starts_formula(const char *text)
{
    static const char *const signs[] = {"=", "+", "-", "@", "\uff1d", "\uff0b", "\uff0d", "\uff20"};
    if (*text == '\t' || *text == '\r')
        return true;
    while (*text && (unsigned char)*text <= ' ')
        text++;
    for (size_t i = 0; i < ARRAY_COUNT(signs); i++)
        if (strncmp(text, signs[i], strlen(signs[i])) == 0)
            return !is_number(text);
    return false;
}

void csv_print_cell(FILE *out, const char *text)
{
    /* Some spreadsheets split at semicolons and tabs as well. */
    const bool is_quoted = !*text || strpbrk(text, ",\"\r\n;\t");
    if (is_quoted)
        putc('"', out);
    if (starts_formula(text))
        putc('\'', out);
    for (; *text; text++) {
        if (*text == '"')
            putc('"', out);
        putc(*text, out);
    }
    if (is_quoted)
        putc('"', out);
}
