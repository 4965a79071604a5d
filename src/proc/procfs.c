#include "proc/procfs.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sysmacros.h>
#include <unistd.h>

enum { STATUS_BYTES = 4096 };

bool procfs_is_usable(void)
{
    static _Atomic bool was_usable;
    char own[16] = "";
    if (!was_usable && readlink("/proc/self", own, sizeof own - 1) > 0)
        was_usable = strtol(own, NULL, 10) == getpid();
    return was_usable;
}

int procfs_open(pid_t pid, const char *format, ...)
{
    if (!procfs_is_usable()) {
        errno = ENOENT;
        return -1;
    }
    char path[PATH_MAX];
    const size_t used = (size_t)snprintf(path, sizeof path, "/proc/%d/", pid);
    va_list args;
    va_start(args, format);
    vsnprintf(path + used, sizeof path - used, format, args);
    va_end(args);
    return open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
}

ssize_t procfs_read(pid_t pid, const char *name, char *out, size_t size)
{
    const int fd = procfs_open(pid, "%s", name);
    const ssize_t count = fd >= 0 ? read(fd, out, size - 1) : -1;
    if (fd >= 0)
        close(fd);
    out[count > 0 ? count : 0] = '\0';
    return count;
}

/* The kernel escapes line breaks in the process's name, so no key can be forged. */
static const char *status_value(const char *status, const char *key)
{
    char line_start[32];
    const int length = snprintf(line_start, sizeof line_start, "\n%s:\t", key);
    const char *found = strstr(status, line_start);
    return found ? found + length : "";
}

void procfs_status_numbers(pid_t pid, const char *const *keys, size_t count, int64_t *numbers)
{
    char status[STATUS_BYTES];
    procfs_read(pid, "status", status, sizeof status);
    for (size_t i = 0; i < count; i++) {
        const char *value = status_value(status, keys[i]);
        numbers[i] = *value ? strtoll(value, NULL, 10) : -1;
    }
}

int64_t procfs_status_number(pid_t pid, const char *key)
{
    int64_t number;
    procfs_status_numbers(pid, &key, 1, &number);
    return number;
}

char procfs_state(pid_t pid)
{
    char status[STATUS_BYTES];
    procfs_read(pid, "status", status, sizeof status);
    return *status_value(status, "State");
}

void procfs_visit_code(pid_t pid, bool (*visit)(const struct procfs_mapping *, void *),
                       void *context)
{
    const int fd = procfs_open(pid, "maps");
    FILE *const maps = fd >= 0 ? fdopen(fd, "r") : NULL;
    if (!maps) {
        if (fd >= 0)
            close(fd);
        return;
    }

    /* START-END rwxp OFFSET DEVICE INODE PATH */
    char line[PATH_MAX + 128];
    while (fgets(line, sizeof line, maps)) {
        char *rest;
        struct procfs_mapping mapping = {.start = strtoull(line, &rest, 16)};
        if (*rest != '-')
            continue;
        mapping.end = strtoull(rest + 1, &rest, 16);
        rest[strcspn(rest, "\n")] = '\0';
        mapping.path = strchr(rest, '/');
        if (!mapping.path || mapping.path - rest < 6 || rest[3] != 'x')
            continue;
        const unsigned long major_number = strtoul(strchrnul(rest + 6, ' '), &rest, 16);
        if (*rest != ':')
            continue;
        const unsigned long minor_number = strtoul(rest + 1, &rest, 16);
        mapping.device = makedev((unsigned)major_number, (unsigned)minor_number);
        mapping.inode = strtoull(rest, NULL, 10);
        if (!visit(&mapping, context))
            break;
    }
    fclose(maps);
}
