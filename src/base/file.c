#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

enum { FIRST_READ_BYTES = 64 * 1024 };

static bool fail_with(int error)
{
    errno = error;
    return false;
}

bool file_read_all(int fd, size_t max_size, byte_vec *bytes)
{
    struct stat status;
    const size_t expected = fstat(fd, &status) == 0 ? (size_t)status.st_size : 0;
    if (expected > max_size)
        return fail_with(EFBIG);
    /* A byte to spare, so that meeting the end needs no more room. */
    if (!vec_reserve(bytes, expected ? expected + 1 : FIRST_READ_BYTES))
        return fail_with(ENOMEM);

    while (bytes->count <= max_size) {
        if (!vec_reserve(bytes, 1))
            return fail_with(ENOMEM);
        const size_t room = MIN(bytes->capacity, max_size + 1) - bytes->count;
        const ssize_t got = TEMP_FAILURE_RETRY(read(fd, bytes->items + bytes->count, room));
        if (got <= 0)
            return got == 0;
        bytes->count += (size_t)got;
    }
    return fail_with(EFBIG);
}

bool file_read_path(const char *path, size_t max_size, byte_vec *bytes)
{
    const int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    if (fd < 0)
        return false;
    const bool is_read = file_read_all(fd, max_size, bytes);
    const int error = errno;
    close(fd);
    errno = error;
    return is_read;
}

bool file_write_all(int fd, const void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        const ssize_t put = TEMP_FAILURE_RETRY(write(fd, (const char *)bytes + done, size - done));
        if (put < 0)
            return false;
        done += (size_t)put;
    }
    return true;
}

bool file_cache_path(const char *name, char path[static PATH_MAX])
{
    const char *const chosen = getenv("WICK_CACHE") ?: geteuid() == 0 ? "/var/cache/wick" : NULL;
    const char *const folder = chosen ?: getenv("HOME") ?: "";
    return folder[0] == '/' && snprintf(path, PATH_MAX, "%s%s/%s", folder,
                                        chosen ? "" : "/.cache/wick", name) < PATH_MAX;
}

bool file_make_parents(const char *path, mode_t mode)
{
    char parent[PATH_MAX];
    if (!memccpy(parent, path, '\0', sizeof parent))
        return fail_with(ENAMETOOLONG);

    for (char *slash = strchr(parent, '/'); slash; slash = strchr(slash + 1, '/')) {
        if (slash == parent || slash[strspn(slash, "/")] == '\0')
            continue;
        *slash = '\0';
        if (mkdir(parent, mode) != 0 && errno != EEXIST)
            return false;
        *slash = '/';
    }
    return true;
}

size_t file_descriptor_share(size_t divisor)
{
    struct rlimit limit = {0};
    getrlimit(RLIMIT_NOFILE, &limit);
    return limit.rlim_cur / divisor ?: 1;
}
