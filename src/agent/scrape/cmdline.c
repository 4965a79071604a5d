#include "agent/scrape/cmdline.h"

#include "base/text.h"
#include "base/vec.h"

#include <ctype.h>
#include <stdio.h>

#define MASK "***"

static const char *const secret_names[] = {"pass", "pwd",    "secret", "token",  "key",    "auth",
                                           "cred", "cookie", "bearer", "signat", "private"};

/* Options whose names do not give them away, by how the program's name begins. */
static const struct {
    const char *program, *option;
} secret_options[] = {{"mysql", "-p"},  {"mariadb", "-p"},  {"sshpass", "-p"}, {"mongo", "-p"},
                      {"redis-", "-a"}, {"valkey-", "-a"},  {"curl", "-u"},    {"curl", "--user"},
                      {"ldap", "-w"},   {"mosquitto", "-P"}};

static bool is_secret_name(const char *name, size_t length)
{
    for (size_t i = 0; i < ARRAY_COUNT(secret_names); i++)
        for (size_t at = 0, size = strlen(secret_names[i]); at + size <= length; at++)
            if (strncasecmp(name + at, secret_names[i], size) == 0)
                return true;
    return false;
}

/* Where a secret value starts in the word, or NULL. At its end means in the next word. `programs`
 * has a bit for each row of `secret_options` whose program has been named. */
static const char *find_value(const char *word, unsigned *programs)
{
    for (const char *name = word; *name;) {
        const char *end = name;
        while (isalnum((unsigned char)*end) || *end == '_' || *end == '-' || *end == '.')
            end++;
        for (size_t i = 0; i < ARRAY_COUNT(secret_options); i++) {
            if (text_starts_with(name, secret_options[i].program))
                *programs |= 1U << i;
            if ((*programs >> i & 1) && text_starts_with(name, secret_options[i].option))
                return name + strlen(secret_options[i].option);
        }
        const size_t gap = strspn(end, "\"'=: \t");
        if (is_secret_name(name, (size_t)(end - name)) && (gap > 0 || (*name == '-' && !*end)))
            return end + gap;
        name = *end ? end + 1 : end;
    }
    return NULL;
}

/* Prints up to `end`, without what precedes "@" in scheme://USER@host and user:PASSWORD@host. A
 * password may itself hold any of those marks, so the widest reading wins. */
static void print_without_credentials(FILE *out, const char *word, const char *end)
{
    const char *const at = strrchr(word, '@');
    const char *start = at ? memchr(word, ':', (size_t)(at - word)) : NULL;
    if (start && start < end) {
        start += text_starts_with(start, "://") ? strlen("://") : 1;
        fprintf(out, "%.*s%s", (int)((start < end ? start : end) - word), word,
                at < end ? MASK : "");
        word = at < end ? at : end;
    }
    fwrite(word, 1, (size_t)(end - word), out);
}

char *cmdline_mask(char *const *words, const char *secret, size_t *size)
{
    char *text = NULL;
    FILE *const out = open_memstream(&text, size);
    if (!out)
        return NULL;
    unsigned programs = 0;
    bool is_value = false;
    for (char *const *word = words; *word; word++) {
        if (word != words)
            fputc('\0', out);
        const char *const value = find_value(*word, &programs);
        if (is_value || (secret && strstr(*word, secret))) {
            fputs(MASK, out);
        } else {
            print_without_credentials(out, *word, value ?: strchr(*word, '\0'));
            fputs(value && *value ? MASK : "", out);
        }
        is_value = value && !*value;
    }
    if (fclose(out) == 0)
        return text;
    free(text);
    return NULL;
}
