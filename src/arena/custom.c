#include "arena/custom.h"

bool custom_is_word(const char *text)
{
    for (size_t i = 0; i < CUSTOM_NAME_BYTES; i++) {
        const char c = text[i];
        if (c == '\0')
            return i > 0;
        const bool is_letter = (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
        if (!is_letter && (i == 0 || (c != '_' && (c < '0' || c > '9'))))
            return false;
    }
    return false;
}

static bool is_same(const char *a, const char *b)
{
    for (; *a && *a == *b; a++)
        b++;
    return *a == *b;
}

bool custom_is_name(const char *text)
{
#define NAME(name, ...) #name,
    static const char taken[][sizeof "goroutine"] = {KINDS(NAME) "custom", "goroutine"};
    for (size_t i = 0; i < sizeof taken / sizeof *taken; i++)
        if (is_same(text, taken[i]))
            return false;
    return custom_is_word(text);
}
