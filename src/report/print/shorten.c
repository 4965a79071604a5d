/* Every step rewrites the name in place, and never makes it longer. */
#include "report/print/shorten.h"

#include "base/text.h"

#include <ctype.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define ELLIPSIS "..."
enum { ELLIPSIS_SIZE = sizeof ELLIPSIS - 1, DEEPEST_LEVEL_KEPT = 4 };

/* Puts an ellipsis in place of [from, to), which is no shorter. */
static void elide(char *from, const char *to)
{
    memmove(from + ELLIPSIS_SIZE, to, strlen(to) + 1);
    memset(from, '.', ELLIPSIS_SIZE);
}

static void drop_rust_hash(char *name)
{
    enum { DIGITS = 16, SUFFIX_SIZE = sizeof "::h" - 1 + DIGITS };
    const size_t size = strlen(name);
    if (size > SUFFIX_SIZE && strncmp(name + size - SUFFIX_SIZE, "::h", 3) == 0 &&
        strspn(name + size - DIGITS, "0123456789abcdef") == DIGITS)
        name[size - SUFFIX_SIZE] = '\0';
}

/* The size of what starts at `at` and has no brackets that count, as "operator<<" and "->". */
static size_t token_size(const char *at)
{
    enum { OPERATOR_SIZE = sizeof "operator" - 1 };
    if (at[0] == '-' && at[1] == '>')
        return 2;
    if (at[0] != 'o' || strncmp(at, "operator", OPERATOR_SIZE) != 0)
        return 1;
    const char *const symbol = at + OPERATOR_SIZE;
    const bool is_pair = strncmp(symbol, "()", 2) == 0 || strncmp(symbol, "[]", 2) == 0;
    return OPERATOR_SIZE + (is_pair ? 2 : strspn(symbol, "<>=-"));
}

/* Arguments follow a name. Other brackets are part of one: "(anonymous namespace)::f",
 * "main.(*T).f", "<T as Trait>::f", "[vdso]". */
static bool opens_arguments(const char *name, const char *bracket)
{
    if (bracket == name)
        return false;
    if (bracket[-1] == ':')
        return *bracket == '<' && strncmp(bracket, "<impl ", 6) != 0;
    return isalnum((unsigned char)bracket[-1]) || strchr("_<>)]=", bracket[-1]);
}

/* Empties the argument lists that start with one of `openers` inside `level` - 1 others. */
static void elide_arguments(char *name, size_t level, const char *openers)
{
    size_t levels[DEEPEST_LEVEL_KEPT + 1]; /* The depth of brackets at which each list opened. */
    size_t n_levels = 0;
    size_t depth = 0;
    char *list = NULL; /* In the output, the first byte of the list to empty. */
    char *out = name;

    for (const char *at = name; *at;) {
        const size_t size = token_size(at);
        if (strchr(">)]", *at) && depth > 0) {
            if (n_levels > 0 && levels[n_levels - 1] == depth && n_levels-- == level && list &&
                out - list > ELLIPSIS_SIZE)
                out = mempcpy(list, ELLIPSIS, ELLIPSIS_SIZE);
            depth--;
        } else if (strchr("<([", *at)) {
            depth++;
            if (n_levels < level && opens_arguments(name, at)) {
                levels[n_levels++] = depth;
                list = strchr(openers, *at) ? out + 1 : NULL;
            }
        }
        memmove(out, at, size);
        out += size;
        at += size;
    }
    *out = '\0';
}

/* Keeps as many of the innermost scopes as fit, unless they would leave half the width unused. */
static void elide_scopes(char *name, size_t width)
{
    const char *const earliest = text_tail(name, width - ELLIPSIS_SIZE);
    size_t depth = 0;
    for (const char *at = name; *at; at += token_size(at)) {
        if (strchr("<([{", *at))
            depth++;
        else if (strchr(">)]}", *at) && depth > 0)
            depth--;
        else if (depth == 0 && at >= earliest && (strncmp(at, "::", 2) == 0 || *at == '/')) {
            if (text_width(at) >= width / 2)
                elide(name, at);
            return;
        }
    }
}

static void elide_middle(char *name, size_t width)
{
    const size_t head_width = (width - ELLIPSIS_SIZE) / 3;
    elide(name + text_head(name, head_width), text_tail(name, width - ELLIPSIS_SIZE - head_width));
}

char *shorten_name(const char *name, size_t width)
{
    char *const text = text_escape(name);
    if (!text)
        return NULL;
    if (text_width(text) > width)
        drop_rust_hash(text);
    for (size_t level = DEEPEST_LEVEL_KEPT + 1; level > 1 && text_width(text) > width; level--)
        elide_arguments(text, level, "<([");
    if (text_width(text) > width)
        elide_arguments(text, 1, "(");
    if (text_width(text) > width)
        elide_arguments(text, 1, "<[");
    if (text_width(text) > width)
        elide_scopes(text, width);
    if (text_width(text) > width)
        elide_middle(text, width);
    return text;
}

struct short_name shorten_for_sentence(const char *name)
{
    struct short_name result;
    char *const text = shorten_name(name, sizeof result.text / 4);
    snprintf(result.text, sizeof result.text, "%s", text ?: "");
    free(text);
    return result;
}
