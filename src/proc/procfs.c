#include "proc/procfs.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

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
const char *procfs_status_value(const char *status, const char *key)
{
    char line_start[32];
    const int length = snprintf(line_start, sizeof line_start, "\n%s:\t", key);
    if (strncmp(status, line_start + 1, (size_t)length - 1) == 0)
        return status + length - 1;
    const char *found = strstr(status, line_start);
    return found ? found + length : "";
}

int64_t procfs_status_number(pid_t pid, const char *key)
{
    char status[PROCFS_STATUS_BYTES];
    procfs_read(pid, "status", status, sizeof status);
    const char *value = procfs_status_value(status, key);
    return *value ? strtoll(value, NULL, 10) : -1;
}

char procfs_state(pid_t pid)
{
    char status[PROCFS_STATUS_BYTES];
    procfs_read(pid, "status", status, sizeof status);
    return *procfs_status_value(status, "State");
}
