#include "collect/title.h"

#include "base/clock.h"
#include "collect/sources/probe/link.h"

#include <ctype.h>
#include <stdio.h>
#include <sys/param.h>

#define MIN_INTERVAL_NS (50 * NS_PER_MS)
#define MAX_INTERVAL_NS (10 * NS_PER_SECOND)

enum { MAX_WORDS = 5, MAX_WORD_BYTES = 24, MAX_DIGITS = 3, READ_BYTES = 256 };

/* Letters and separators, and then perhaps a small number. */
static bool is_plain(const char *word, size_t size)
{
    size_t at = 0;
    while (at < size && (isalpha((unsigned char)word[at]) || (at > 0 && strchr("_-.", word[at]))))
        at++;
    const size_t n_digits = strspn(word + at, "0123456789");
    return size > 0 && size <= MAX_WORD_BYTES && n_digits <= MAX_DIGITS && at + n_digits == size;
}

static bool was_argument(const struct argument_hashes *arguments, const char *word, size_t size)
{
    for (size_t i = 0; arguments && i < MIN(arguments->count, ARENA_ARGUMENT_WORDS); i++)
        if (arguments->hashes[i] == argument_hash(word, size))
            return true;
    return false;
}

/* Without the arguments to compare with, only the form "NAME: WORDS" shows that the words after the
 * first were chosen by the program. */
void title_reduce(const char *text, const struct argument_hashes *arguments,
                  char title[TITLE_BYTES])
{
    const size_t first_size = strcspn(text, " ");
    const bool may_go_on = (arguments && arguments->count <= ARENA_ARGUMENT_WORDS) ||
                           (first_size > 0 && text[first_size - 1] == ':');
    size_t length = 0;
    for (size_t n_words = 0, size; *text && n_words < (may_go_on ? MAX_WORDS : 1);
         text += size + strspn(text + size, " ")) {
        size = strcspn(text, " ");
        const bool is_prefix = size > 0 && text[size - 1] == ':';
        const bool is_kept = is_plain(text, size - is_prefix);
        /* Debian's PostgreSQL has "15/main:" after its name. */
        if (!is_kept && is_prefix && n_words > 0 && *text != '-')
            continue;
        if (!is_kept || length + 1 + size >= TITLE_BYTES)
            break;
        if (n_words++ > 0)
            title[length++] = ' ';
        const bool is_hidden = n_words > 1 && was_argument(arguments, text, size - is_prefix);
        length =
            (size_t)((char *)mempcpy(title + length, is_hidden ? "*" : text, is_hidden ? 1 : size) -
                     title);
    }
    title[length - (length > 0 && title[length - 1] == ':')] = '\0';
}

static uint32_t admit(struct collector *collector, const char *title)
{
    vec_for_each (known, &collector->titles)
        if (strcmp(pool_text(&collector->names, *known), title) == 0)
            return *known;
    if (collector->titles.count == MAX_TITLES)
        return collector_name(collector, LABELS_OVERFLOW, SIZE_MAX);
    const uint32_t name = collector_name(collector, title, SIZE_MAX);
    return vec_push(&collector->titles, name) ? name : NAME_NONE;
}

void title_update(struct process *process, int64_t now_ns)
{
    char text[READ_BYTES], title[TITLE_BYTES];
    if (now_ns < process->next_title_ns || process->cpu_ns == process->titled_cpu_ns)
        return;
    process->next_title_ns =
        now_ns + MIN(MAX((now_ns - process->started_ns) / 2, MIN_INTERVAL_NS), MAX_INTERVAL_NS);
    process->titled_cpu_ns = process->cpu_ns;
    if (procfs_read(process->pid, "cmdline", text, sizeof text) <= 0)
        return;
    const struct argument_hashes arguments =
        process->probe ? process->probe->arena->arguments : (struct argument_hashes){0};
    title_reduce(text, arguments.count > 0 ? &arguments : NULL, title);
    /* A program that has chosen none has the name by which it was started. */
    const bool is_news =
        *title &&
        (strchr(title, ' ') || strncmp(title, pool_text(&process->collector->names, process->name),
                                       ARENA_NAME_BYTES - 1) != 0);
    process->title = is_news ? admit(process->collector, title) : NAME_NONE;
}
