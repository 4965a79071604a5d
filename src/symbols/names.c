#include "symbols/names.h"

#include <stdarg.h>
#include <stdio.h>

static const char *keep(struct names *names, const char *text, size_t length)
{
    const uint32_t number = text ? interner_add(&names->texts, text, length) : INTERNER_NONE;

    if (number != INTERNER_NONE)
        return interner_text(&names->texts, number);
    names->out_of_memory = true;
    return "";
}

const char *names_copy(struct names *names, const char *text)
{
    return keep(names, text, text ? strlen(text) : 0);
}

const char *names_take(struct names *names, char *text)
{
    const char *const copy = names_copy(names, text);
    free(text);
    return copy;
}

const char *names_format(struct names *names, const char *format, ...)
{
    va_list arguments;
    char *text;

    va_start(arguments, format);
    const int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return names_take(names, length < 0 ? NULL : text);
}

const char **names_slot(struct names *names, const void *key)
{
    const uint32_t number = vec_reserve(&names->by_key, 1)
                                ? interner_add(&names->keys, &key, sizeof key)
                                : INTERNER_NONE;

    if (number == INTERNER_NONE) {
        names->out_of_memory = true;
        return NULL;
    }
    if (number == names->by_key.count)
        names->by_key.items[names->by_key.count++] = NULL;
    return &names->by_key.items[number];
}

void names_set(struct names *names, struct symbol_frame *frame, const char *symbol)
{
    frame->system_name = keep(names, symbol, strcspn(symbol, "@") ?: strlen(symbol));

    /* Interned strings are equal if their addresses are. */
    const char **const slot = names_slot(names, frame->system_name);
    if (slot && (!*slot || **slot == '\0'))
        *slot = names_take(names, demangle(&names->demangler, frame->system_name));
    frame->name = slot ? *slot : "";
}

void names_free(struct names *names)
{
    interner_free(&names->texts);
    interner_free(&names->keys);
    vec_free(&names->by_key);
}
