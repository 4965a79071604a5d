#include "cli/sql/failure.h"

#include "base/text.h"
#include "cli/command.h"

enum { COLUMNS_BEFORE = 46, COLUMNS_AFTER = 24 };

/* A copy to free in which tabs are spaces. */
static char *copy_part(const char *start, size_t size)
{
    char *const part = strndup(start, size);
    for (char *tab = part; tab && (tab = strchr(tab, '\t'));)
        *tab = ' ';
    return part;
}

static void print_excerpt(const char *line, const char *place)
{
    char *const before = copy_part(line, (size_t)(place - line));
    char *const after = copy_part(place, strcspn(place, "\r\n"));
    if (before && after) {
        const char *const shown = text_tail(before, COLUMNS_BEFORE);
        const char *const lead = shown == before ? "  " : "  ...";
        const size_t size = text_head(after, COLUMNS_AFTER);
        const bool is_cut = after[size];
        after[size] = '\0';
        fputs(lead, stderr);
        text_print(stderr, shown);
        text_print(stderr, after);
        fprintf(stderr, "%s\n%*s^\n", is_cut ? "..." : "", (int)(strlen(lead) + text_width(shown)),
                "");
    }
    free(before);
    free(after);
}

int sql_failure_print(const struct shell_failure *failure, const char *text, const char *source)
{
    const char *const place = failure->place ?: failure->statement;
    const char *line = text;
    size_t number = 1;
    for (const char *feed; (feed = memchr(line, '\n', (size_t)(place - line))); line = feed + 1)
        number++;

    const char *const message = failure->error.message;
    const char *const hint =
        strstr(message, "no such table") ? "; 'wick sql --tables' lists them" : "";
    if (source)
        cli_note("%s:%zu: %s%s", source, number, message, hint);
    else if (number > 1)
        cli_note("line %zu: %s%s", number, message, hint);
    else
        cli_note("%s%s", message, hint);
    if (failure->place || place != text + strspn(text, " \t\r\n"))
        print_excerpt(line, place);
    return EXIT_FAILURE;
}
