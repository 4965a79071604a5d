#include "report/function/suggest.h"

#include "base/error.h"
#include "base/suggest.h"
#include "report/print/shorten.h"

#include <stdint.h>
#include <stdio.h>
#include <string.h>

enum { CONTAINS_DISTANCE = 2, MAX_QUOTED = 200 };

static size_t slip_distance(const char *typed, const char *name)
{
    struct suggestion suggestion = {.typed = typed};
    suggestion_consider(&suggestion, name);
    return suggestion.best ? suggestion.distance : SIZE_MAX;
}

/* "scan" of "store::Table::scan(char const*)", and of "main.(*Table).scan". */
static void last_word(const char *name, char word[static MAX_QUOTED])
{
    const char *end = strchr(name, '(');
    if (!end || end == name || end[-1] == '.')
        end = name + strlen(name);
    const char *start = end;
    while (start > name && !strchr(".:/ ", start[-1]))
        start--;
    snprintf(word, MAX_QUOTED, "%.*s", (int)(end - start), start);
}

static size_t distance_to(const char *typed, const char *name)
{
    char word[MAX_QUOTED];
    last_word(name, word);
    const size_t distances[] = {slip_distance(typed, word), slip_distance(typed, name),
                                *typed && strcasestr(name, typed) ? CONTAINS_DISTANCE : SIZE_MAX};
    const size_t slip = distances[0] < distances[1] ? distances[0] : distances[1];
    return slip < distances[2] ? slip : distances[2];
}

void function_suggestions_consider(struct function_suggestions *suggestions, const char *name)
{
    const size_t distance = distance_to(suggestions->typed, name);
    size_t at = 0;
    for (; at < suggestions->count && suggestions->best[at].distance <= distance; at++)
        if (strcmp(suggestions->best[at].name, name) == 0)
            return;
    if (distance == SIZE_MAX || at == MAX_SUGGESTIONS)
        return;
    suggestions->count += suggestions->count < MAX_SUGGESTIONS;
    for (size_t i = suggestions->count - 1; i > at; i--)
        suggestions->best[i] = suggestions->best[i - 1];
    suggestions->best[at].name = name;
    suggestions->best[at].distance = distance;
}

int function_suggestions_fail(const struct function_suggestions *suggestions,
                              struct wick_error *err)
{
    char list[MAX_SUGGESTIONS * (MAX_QUOTED + sizeof " or ''")] = "";
    for (size_t i = 0; i < suggestions->count; i++) {
        const char *const joint = i == 0 ? "" : i + 1 < suggestions->count ? ", " : " or ";
        const size_t used = strlen(list);
        snprintf(list + used, sizeof list - used, "%s'%.*s'", joint, MAX_QUOTED,
                 shorten_for_sentence(suggestions->best[i].name).text);
    }
    if (suggestions->count == 0)
        return wick_fail(err, WICK_ERR_NOT_FOUND,
                         "no function is called '%s'; 'wick top -n 0' lists them",
                         suggestions->typed);
    return wick_fail(err, WICK_ERR_NOT_FOUND, "no function is called '%s'; did you mean %s?",
                     suggestions->typed, list);
}
