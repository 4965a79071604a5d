#include "base/replace.h"

#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

/* Beside `path`, so that renaming is atomic, and hidden, so that no reader takes it for a profile.
 */
static int create_draft(const char *path, mode_t mode, char draft[static PATH_MAX])
{
    const int folder_size = (int)(basename(path) - path);
    for (unsigned attempt = 0;; attempt++) {
        if (snprintf(draft, PATH_MAX, "%.*s.wick-%d-%u.tmp", folder_size, path, getpid(),
                     attempt) >= PATH_MAX) {
            errno = ENAMETOOLONG;
            return -1;
        }
        const int fd = open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
        if (fd >= 0 || errno != EEXIST)
            return fd;
    }
}

static bool write_and_rename(const char *path, const void *bytes, size_t size)
{
    struct stat old;
    const bool exists = stat(path, &old) == 0;
    if (exists && access(path, W_OK) != 0)
        return false;
    char draft[PATH_MAX];
    const int fd = create_draft(path, exists ? S_IRUSR | S_IWUSR : DEFFILEMODE, draft);
    if (fd < 0)
        return false;

    if (exists)
        fchmod(fd, old.st_mode & ACCESSPERMS); /* Some file systems have no modes. */
    const bool written = file_write_all(fd, bytes, size) && fdatasync(fd) == 0;
    if (close(fd) == 0 && written && rename(draft, path) == 0)
        return true;
    const int error = errno;
    unlink(draft);
    errno = error;
    return false;
}

bool replace_file(const char *path, const void *bytes, size_t size)
{
    /* A signal waits, so that it leaves no draft behind. */
    sigset_t all, before;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &before);
    char target[PATH_MAX];
    const bool replaced = write_and_rename(realpath(path, target) ? target : path, bytes, size);
    sigprocmask(SIG_SETMASK, &before, NULL);
    return replaced;
}
