#include "binaries/held_file.h"

#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static struct held_file *with_path(const struct held_file *fields, const char *path)
{
    struct held_file *const file = malloc(sizeof *file + strlen(path) + 1);
    if (!file)
        return NULL;
    *file = *fields;
    memcpy(file->path, path, strlen(path) + 1);
    return file;
}

/* The real path matters when looking for a debug file. */
struct held_file *held_file_new(int fd, const struct binary_headers *headers, const char *path,
                                bool is_from_memory)
{
    static const char deleted[] = " (deleted)";
    char link[32];
    char real[PATH_MAX] = "";
    snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
    const ssize_t length = readlink(link, real, sizeof real - 1);
    const ssize_t suffix = sizeof deleted - 1;
    if (length > suffix && strcmp(real + length - suffix, deleted) == 0)
        real[length - suffix] = '\0';

    struct stat status = {0};
    fstat(fd, &status);
    /* A memfd's own name says more than the descriptor through which it was loaded. */
    const bool has_path = length > 0 && (!text_starts_with(real, "/memfd:") ||
                                         (!is_from_memory && binary_path_descriptor(path) >= 0));
    struct held_file *const file = with_path(
        &(struct held_file){1, fd, status.st_dev, status.st_ino, status.st_uid, status.st_size,
                            is_from_memory, *headers, .folders = {.user = 0}},
        has_path ? real : path);
    if (!file)
        close(fd);
    return file;
}

static bool is_original(const struct held_file *file, const struct stat *status)
{
    return status->st_dev == file->device && status->st_ino == file->inode;
}

struct held_file *held_file_closed(const struct held_file *file)
{
    struct stat status;
    if (private_folders_count(&file->folders) > 0 || stat(file->path, &status) != 0 ||
        !is_original(file, &status))
        return NULL;
    return with_path(&(struct held_file){1, -1, file->device, file->inode, file->owner, file->size,
                                         false, file->headers, .folders = {.user = 0}},
                     file->path);
}

struct held_file *held_file_share(struct held_file *file)
{
    if (file)
        file->users++;
    return file;
}

void held_file_release(struct held_file *file)
{
    if (!file || --file->users > 0)
        return;
    if (file->fd >= 0)
        close(file->fd);
    private_folders_close(&file->folders);
    free(file);
}

int held_file_open(const struct held_file *file)
{
    struct stat status;
    errno = 0;
    const int fd =
        file->fd >= 0 ? fcntl(file->fd, F_DUPFD_CLOEXEC, 0) : binary_file_open_regular(file->path);
    if (fd < 0 && (errno == EMFILE || errno == ENFILE))
        return -1;
    /* An image's changed header may change its fingerprint. */
    if (fd >= 0 && (file->fd >= 0 || (fstat(fd, &status) == 0 && is_original(file, &status))) &&
        (file->is_from_memory || binary_file_matches(fd, &file->headers.identity)))
        return fd;
    if (fd >= 0)
        close(fd);
    errno = ESTALE;
    return -1;
}

void held_file_protect(const struct held_file *file)
{
    const int copy = binary_file_copy(file->fd, file->size);
    if (binary_file_matches(copy, &file->headers.identity))
        dup3(copy, file->fd, O_CLOEXEC);
    if (copy >= 0)
        close(copy);
}
