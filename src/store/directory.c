#include "store/directory.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/file.h"
#include "base/file_time.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_COMMAND_IN_NAME = 40, PRIVATE_DIRECTORY = 0700, PRIVATE_FILE = 0600 };

enum { BLOCK_BYTES = 4096 };

static _Atomic int64_t bytes_written;

struct name {
    char text[NAME_MAX + 1];
};

static const char *cure_for(int error)
{
    switch (error) {
    case EACCES:
    case EPERM:
    case EROFS:
        return "name a directory that you may write to with -o DIR";
    case ENOSPC:
    case EDQUOT:
        return "free some space there, or name another directory with -o DIR";
    case ENOTDIR:
        return "a file is in the way, so name another directory with -o DIR";
    default:
        return "name another directory with -o DIR";
    }
}

static int fail_to_write(const char *path, struct wick_error *err)
{
    const int error = errno;
    return wick_fail(err, WICK_ERR_SYSTEM, "cannot write profiles to '%s': %s; %s", path,
                     strerror(error), cure_for(error));
}

static void remove_keeping_errno(const struct directory *directory, const struct name *name)
{
    const int error = errno;
    unlinkat(directory->fd, name->text, 0);
    errno = error;
}

/* Writes a hidden file, which no reader takes for a profile. */
static bool write_draft(const struct directory *directory, const void *bytes, size_t size,
                        bool syncs, struct name *draft)
{
    int fd = -1;
    for (unsigned attempt = 0; fd < 0; attempt++) {
        snprintf(draft->text, sizeof draft->text, ".wick-%d-%u.tmp", getpid(), attempt);
        fd = openat(directory->fd, draft->text, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                    PRIVATE_FILE);
        if (fd < 0 && errno != EEXIST)
            return false;
    }
    const bool written =
        file_write_all(fd, bytes, size) && (!syncs || fdatasync(fd) == 0 || errno == EINVAL);
    if (close(fd) == 0 && written)
        return true;
    remove_keeping_errno(directory, draft);
    return false;
}

/* Fails with EEXIST rather than replace a file. */
static bool publish(const struct directory *directory, const struct name *draft,
                    const struct name *name)
{
    const int fd = directory->fd;
    if (renameat2(fd, draft->text, fd, name->text, RENAME_NOREPLACE) == 0)
        return true;
    /* NFS and some sandboxes refuse the flag, but a link never replaces either. */
    if (errno == EEXIST || linkat(fd, draft->text, fd, name->text, 0) != 0)
        return false;
    remove_keeping_errno(directory, draft);
    return true;
}

/* `kind` is NULL for a times file. */
static bool write_file(const struct directory *directory, const char *kind, int64_t time_ms,
                       const void *bytes, size_t size, struct name *name)
{
    struct name draft;
    if (!write_draft(directory, bytes, size, kind != NULL, &draft))
        return false;
    do {
        snprintf(name->text, sizeof name->text, "%.*s-%s%s", DIRECTORY_MAX_KIND,
                 kind ?: TIMES_FILE_PREFIX, file_time_format(time_ms++).text,
                 kind ? ".pb.gz" : TIMES_FILE_SUFFIX);
        if (publish(directory, &draft, name)) {
            bytes_written += directory_room_for((int64_t)size);
            return true;
        }
    } while (errno == EEXIST);
    remove_keeping_errno(directory, &draft);
    return false;
}

void directory_name_run(char path[static PATH_MAX], const char *command, int64_t time_ns)
{
    static const char safe[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._+-";
    const char *const slash = strrchr(command, '/');
    char name[MAX_COMMAND_IN_NAME + 1] = "";
    memccpy(name, slash ? slash + 1 : command, '\0', MAX_COMMAND_IN_NAME);
    for (char *letter = name; *letter; letter++)
        if (!strchr(safe, *letter))
            *letter = '_';
    snprintf(path, PATH_MAX, RUNS_FOLDER "/%s-%s", file_time_format(time_ns / NS_PER_MS).text,
             *name ? name : "run");
}

/* Both fail with errno set. */
static bool create(struct directory *directory, bool must_be_new)
{
    if (!file_make_parents(directory->path, PRIVATE_DIRECTORY))
        return false;
    directory->is_new = mkdir(directory->path, PRIVATE_DIRECTORY) == 0;
    if (!directory->is_new && (errno != EEXIST || must_be_new))
        return false;
    directory->fd = open(directory->path, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (directory->fd >= 0 && directory->wants_lock)
        directory_lock(directory);
    return directory->fd >= 0;
}

static bool create_and_prove(struct directory *directory, const char *path, bool must_be_new)
{
    *directory = (struct directory){.fd = -1};
    size_t length = strlen(path);
    while (length > 1 && path[length - 1] == '/')
        length--;
    if (length + sizeof(struct name) >= sizeof directory->path) {
        errno = ENAMETOOLONG;
        return false;
    }
    memcpy(directory->path, path, length);

    struct name draft;
    if (!create(directory, must_be_new) || !write_draft(directory, "\n", 1, false, &draft))
        return false;
    remove_keeping_errno(directory, &draft);
    return true;
}

int directory_open(struct directory *directory, const char *path, struct wick_error *err)
{
    return create_and_prove(directory, path, false) ? WICK_OK : fail_to_write(path, err);
}

int directory_open_run(struct directory *directory, const char *command, int64_t time_ns,
                       struct wick_error *err)
{
    char path[PATH_MAX];
    do {
        directory_name_run(path, command, time_ns);
        if (create_and_prove(directory, path, true))
            return WICK_OK;
        time_ns += NS_PER_MS;
    } while (errno == EEXIST);
    return fail_to_write("./" RUNS_FOLDER, err);
}

int directory_write(struct directory *directory, const char *kind, int64_t time_ns,
                    const void *bytes, size_t size, char *path, struct wick_error *err)
{
    struct name name;
    if ((directory->fd >= 0 || create(directory, false)) &&
        write_file(directory, kind, time_ns / NS_PER_MS, bytes, size, &name)) {
        if (path)
            stpcpy(stpcpy(stpcpy(path, directory->path), "/"), name.text);
        return WICK_OK;
    }
    const int error = errno;
    const int status = fail_to_write(directory->path, err);
    errno = error;
    return status;
}

bool directory_write_times(const struct directory *directory, int64_t time_ns, const void *bytes,
                           size_t size)
{
    struct name name;
    return directory->fd >= 0 &&
           write_file(directory, NULL, time_ns / NS_PER_MS, bytes, size, &name);
}

static int open_readable(const struct directory *directory)
{
    return directory->fd >= 0 ? openat(directory->fd, ".", O_RDONLY | O_CLOEXEC) : -1;
}

void directory_sync(const struct directory *directory)
{
    const int fd = open_readable(directory);
    if (fd < 0)
        return;
    fsync(fd);
    close(fd);
}

void directory_lock(struct directory *directory)
{
    const int fd = open_readable(directory);
    directory->wants_lock = fd < 0;
    if (fd >= 0)
        flock(fd, LOCK_SH | LOCK_NB);
}

int64_t directory_room_for(int64_t size)
{
    return size > 0 ? ((size - 1) / BLOCK_BYTES + 1) * BLOCK_BYTES : BLOCK_BYTES;
}

int64_t directory_bytes_written(void)
{
    return bytes_written;
}

void directory_remove_if_empty(const struct directory *directory)
{
    /* The path may have come to mean another directory. */
    struct stat held, named;
    if (directory->is_new && fstat(directory->fd, &held) == 0 &&
        stat(directory->path, &named) == 0 && held.st_dev == named.st_dev &&
        held.st_ino == named.st_ino)
        rmdir(directory->path);
}

void directory_close(struct directory *directory)
{
    if (directory->fd >= 0)
        close(directory->fd);
    directory->fd = -1;
}
