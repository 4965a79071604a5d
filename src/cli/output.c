#include "cli/output.h"

#include "base/file.h"
#include "base/text.h"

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

/* A file that exists keeps its mode, and after a failure its content; a link to it is followed.
 * Returns false with errno set. For regular files only. */
static bool replace_file(const char *path, const void *bytes, size_t size)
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

bool output_is_standard(const char *path)
{
    struct stat named, standard;
    return strcmp(path, "-") == 0 ||
           (stat(path, &named) == 0 && fstat(STDOUT_FILENO, &standard) == 0 &&
            named.st_dev == standard.st_dev && named.st_ino == standard.st_ino);
}

static bool is_terminal(const char *path)
{
    struct stat status;
    if (output_is_standard(path))
        return isatty(STDOUT_FILENO);
    if (stat(path, &status) != 0 || !S_ISCHR(status.st_mode))
        return false;
    const int fd = open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
    if (fd < 0)
        return false;
    const bool answer = isatty(fd);
    close(fd);
    return answer;
}

int output_check(const char *path, bool is_binary, struct wick_error *err)
{
    if (is_binary && is_terminal(path))
        return wick_fail(err, WICK_ERR_ARGUMENT,
                         "a binary profile would garble the terminal; name a file with -o, or pipe "
                         "it on");
    return WICK_OK;
}

int output_check_place(const char *path, struct wick_error *err)
{
    struct stat status;
    const bool exists = stat(path, &status) == 0;
    if (output_is_standard(path) || (exists && !S_ISDIR(status.st_mode)))
        return WICK_OK;
    if (exists)
        errno = EISDIR;
    if (errno != ENOENT)
        return wick_fail_errno(err, "%s: cannot write it", path);
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%.*s.", (int)(basename(path) - path), path);
    return access(folder, W_OK | X_OK) == 0 ? WICK_OK
                                            : wick_fail_errno(err, "%s: cannot write it", path);
}

static bool put_escaped(FILE *out, const char *text, size_t size)
{
    for (const char *const end = text + size; text < end;) {
        const char *const newline = memchr(text, '\n', (size_t)(end - text));
        char *const line = strndup(text, (size_t)((newline ? newline : end) - text));
        if (!line)
            return false;
        text_print(out, line);
        fputc('\n', out);
        free(line);
        text = newline ? newline + 1 : end;
    }
    return fflush(out) == 0;
}

static bool put(FILE *out, const void *bytes, size_t size)
{
    return isatty(fileno(out)) ? put_escaped(out, bytes, size)
                               : file_write_all(fileno(out), bytes, size);
}

/* A device or a pipe cannot be replaced, and must not be. */
static bool put_in_place(const char *path, const void *bytes, size_t size)
{
    FILE *const out = fopen(path, "we");
    const bool written = out && put(out, bytes, size);
    return out && fclose(out) == 0 && written;
}

int output_write(const char *path, const void *bytes, size_t size, struct wick_error *err)
{
    if (output_is_standard(path))
        return put(stdout, bytes, size) ? WICK_OK
                                        : wick_fail_errno(err, "cannot write to standard output");
    struct stat status;
    const bool is_special = stat(path, &status) == 0 && !S_ISREG(status.st_mode);
    if ((is_special ? put_in_place : replace_file)(path, bytes, size))
        return WICK_OK;
    return wick_fail_errno(err, "%s: cannot write it", path);
}
