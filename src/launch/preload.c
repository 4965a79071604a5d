#include "launch/preload.h"

#include "base/file.h"
#include "base/hash_index.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define LIBRARY "libwick.so"

/* The loader splits LD_PRELOAD at the first two, and expands the third. */
static bool fits_variable(const char *path)
{
    return !strpbrk(path, " :$");
}

static bool anyone_can_read(const char *path)
{
    char part[PATH_MAX];
    snprintf(part, sizeof part, "%s", path);
    for (mode_t needed = S_IROTH; *part; needed = S_IXOTH) {
        struct stat status;
        if (stat(part, &status) != 0 || !(status.st_mode & needed))
            return false;
        *strrchr(part, '/') = '\0';
    }
    return true;
}

static bool write_copy(char *path, const void *bytes, size_t size)
{
    char temporary[PATH_MAX + 8];
    const mode_t mask = umask(022); /* The command may become any user. */
    file_make_parents(path, 0755);
    umask(mask);
    if (file_cache_path("", temporary)) /* The agent may have made it, for itself. */
        chmod(temporary, 0755);

    snprintf(temporary, sizeof temporary, "%s.XXXXXX", path);
    const int fd = mkostemp(temporary, O_CLOEXEC);
    if (fd < 0)
        return false;
    const bool written = write(fd, bytes, size) == (ssize_t)size && fchmod(fd, 0644) == 0 &&
                         fsync(fd) == 0 && rename(temporary, path) == 0;
    if (!written)
        unlink(temporary);
    close(fd);
    return written;
}

/* The copy is named for its contents and stays, since a daemon may exec long after we are gone. */
static bool copy_to_cache(const char *library, char copy[PATH_MAX])
{
    struct stat status;
    const int fd = open(library, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    const size_t size = fstat(fd, &status) == 0 ? (size_t)status.st_size : 0;
    void *const bytes = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0);
    close(fd);
    if (bytes == MAP_FAILED)
        return false;

    char name[32 + sizeof LIBRARY];
    snprintf(name, sizeof name, "%016" PRIx64 "/" LIBRARY, hash_bytes(bytes, size));
    const bool usable = file_cache_path(name, copy) && fits_variable(copy) &&
                        (access(copy, R_OK) == 0 || write_copy(copy, bytes, size));
    munmap(bytes, size);
    return usable;
}

static bool resolve_in(const char *folder, const char *relative, char path[PATH_MAX])
{
    char joined[2 * PATH_MAX];
    snprintf(joined, sizeof joined, "%s/%s", folder, relative);
    return realpath(joined, path) != NULL;
}

/* As installed, where the name without a version may be absent, or else as built. */
static int find_beside_command(char path[PATH_MAX], struct wick_error *err)
{
    char folder[PATH_MAX];
    if (!realpath("/proc/self/exe", folder) &&
        !realpath((const char *)getauxval(AT_EXECFN), folder))
        return wick_fail_errno(err, "cannot find wick's own folder through /proc/self/exe");
    *strrchr(folder, '/') = '\0';
    if (resolve_in(folder, WICK_LIB_FROM_BIN LIBRARY ".0", path) ||
        resolve_in(folder, "../lib/" LIBRARY, path))
        return WICK_OK;
    return wick_fail(err, WICK_ERR_NOT_FOUND,
                     "cannot find %s/" WICK_LIB_FROM_BIN LIBRARY
                     ".0: %s; keep wick's bin and lib folders side by side",
                     folder, strerror(errno));
}

int preload_find(char path[PATH_MAX], struct wick_error *err)
{
    const int status = find_beside_command(path, err);
    if (status != WICK_OK)
        return status;

    char copy[PATH_MAX];
    if (fits_variable(path) && (geteuid() != 0 || anyone_can_read(path)))
        return WICK_OK;
    if (copy_to_cache(path, copy))
        memcpy(path, copy, PATH_MAX);
    else if (!fits_variable(path))
        return wick_fail(err, WICK_ERR_ARGUMENT,
                         "LD_PRELOAD cannot hold %s, and there is no cache folder to copy it to; "
                         "move wick to a path without spaces, colons or dollar signs",
                         path);
    return WICK_OK;
}

void preload_export(const char *path, const struct settings *settings)
{
    char text[SETTINGS_TEXT_BYTES];
    settings_format(settings, text);
    setenv(SETTINGS_VARIABLE, text, 1);

    /* First, to stand in front of the others. A second copy would hook the first. */
    const char *others = getenv("LD_PRELOAD") ?: "";
    char *list;
    if (!strstr(others, LIBRARY) &&
        asprintf(&list, "%s%s%s", path, *others ? ":" : "", others) > 0) {
        setenv("LD_PRELOAD", list, 1);
        free(list);
    }
}
