#include "sys/thread_status.h"

#include "sys/raw_syscall.h"

#include <fcntl.h>
#include <stddef.h>

enum { CHUNK_BYTES = 1024, KEPT_LINE_BYTES = 64 };

/* Steps past `key`, if the text starts with it. */
static bool take_key(const char **text, const char *key)
{
    const char *at = *text;
    for (; *key; key++)
        if (*at++ != *key)
            return false;
    *text = at;
    return true;
}

static uint64_t take_number(const char **text, unsigned base)
{
    for (uint64_t number = 0;; ++*text) {
        const unsigned digit = (unsigned)(**text >= 'a' ? **text - 'a' + 10 : **text - '0');
        if (digit >= base)
            return number;
        number = number * base + digit;
    }
}

static uint64_t take_size(const char *text)
{
    while (*text == ' ')
        text++;
    return take_number(&text, 10) * 1024;
}

static void parse_line(const char *line, struct thread_status *status)
{
    if (take_key(&line, "Seccomp:\t")) {
        status->n_filters = take_number(&line, 10) != 0;
    } else if (take_key(&line, "Seccomp_filters:\t")) {
        status->n_filters = take_number(&line, 10) ?: status->n_filters;
    } else if (take_key(&line, "State:\t")) {
        status->state = *line;
    } else if (take_key(&line, "SigPnd:\t")) {
        status->pending_signals = take_number(&line, 16);
    } else if (take_key(&line, "SigBlk:\t")) {
        status->blocked_signals = take_number(&line, 16);
    } else if (take_key(&line, "SigQ:\t")) {
        status->n_queued_signals = take_number(&line, 10);
        status->max_queued_signals = take_key(&line, "/") ? take_number(&line, 10) : 0;
    } else if (take_key(&line, "VmRSS:\t")) {
        status->sizes.resident_bytes = take_size(line);
    } else if (take_key(&line, "VmHWM:\t")) {
        status->sizes.most_bytes = take_size(line);
    } else if (take_key(&line, "RssAnon:\t")) {
        status->sizes.anonymous_bytes = take_size(line);
    } else if (take_key(&line, "RssFile:\t")) {
        status->sizes.file_bytes = take_size(line);
    } else if (take_key(&line, "RssShmem:\t")) {
        status->sizes.shared_bytes = take_size(line);
    }
}

void thread_status_parse(const char *text, struct thread_status *status)
{
    *status = (struct thread_status){0};
    for (; *text; text++)
        if (text[0] == '\n' && text[1] >= 'R')
            parse_line(text + 1, status);
}

bool thread_status_read(int directory, const char *path, struct thread_status *status)
{
    *status = (struct thread_status){0};
    const long fd = raw_syscall(SYS_openat, directory, path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;

    char chunk[CHUNK_BYTES] = "";
    char line[KEPT_LINE_BYTES];
    size_t length = 0;
    long size;
    do {
        size = raw_syscall(SYS_read, fd, chunk, sizeof chunk);
        for (long i = 0; i < size; i++) {
            if (chunk[i] != '\n') {
                line[length] = chunk[i];
                length += length + 1 < sizeof line;
                continue;
            }
            line[length] = '\0';
            length = 0;
            if (line[0] >= 'R')
                parse_line(line, status);
        }
    } while (size == sizeof chunk);
    raw_syscall(SYS_close, fd);
    return size >= 0;
}
