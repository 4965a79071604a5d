#include "symbols/debug_files/private_folders.h"

#include "symbols/debug_files/access.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Gives an O_PATH descriptor of something of that type, or -1. Each step is checked by itself,
 * since a link would be followed from this process's root, with this process's rights. */
static int walk(int folder, const char *path, mode_t type, uid_t user)
{
    char steps[PATH_MAX], *rest = steps;
    struct stat status;
    if (!memccpy(steps, path, '\0', sizeof steps))
        return -1;
    int fd = fcntl(folder, F_DUPFD_CLOEXEC, 0);
    while (fd >= 0) {
        const char *step;
        do
            step = strsep(&rest, "/");
        while (step && !*step);
        const bool may_use = fstat(fd, &status) == 0 &&
                             (status.st_mode & S_IFMT) == (step ? S_IFDIR : type) &&
                             (access_is_peer(user) || status.st_uid == user ||
                              status.st_mode & (S_ISDIR(status.st_mode) ? S_IXOTH : S_IROTH));
        if (may_use && !step)
            return fd;
        const int next = may_use && strcmp(step, "..") != 0
                             ? openat(fd, step, O_PATH | O_NOFOLLOW | O_CLOEXEC)
                             : -1;
        close(fd);
        fd = next;
    }
    return -1;
}

static bool is_seen_here(int fd, const char *path)
{
    struct stat theirs, ours;
    return fstat(fd, &theirs) == 0 && stat(path, &ours) == 0 && theirs.st_dev == ours.st_dev &&
           theirs.st_ino == ours.st_ino;
}

static bool shares_our_view(pid_t pid, int root)
{
    char path[64];
    struct stat theirs, ours;
    snprintf(path, sizeof path, "/proc/%d/ns/mnt", pid);
    return stat(path, &theirs) == 0 && stat("/proc/self/ns/mnt", &ours) == 0 &&
           theirs.st_ino == ours.st_ino && is_seen_here(root, "/");
}

struct private_folders private_folders_hold(pid_t pid, uid_t user, const char *path)
{
    struct private_folders folders = {.user = user};
    char own[PATH_MAX];
    snprintf(own, sizeof own, "/proc/%d/root", pid);
    const int root = path[0] == '/' ? open(own, O_PATH | O_DIRECTORY | O_CLOEXEC) : -1;
    if (root < 0)
        return folders;
    snprintf(own, sizeof own, "%.*s", (int)(basename(path) - path), path);
    const char *const paths[N_PRIVATE_FOLDERS] = {own, SYSTEM_DEBUG_FOLDER};
    for (size_t i = shares_our_view(pid, root) ? N_PRIVATE_FOLDERS : 0; i < N_PRIVATE_FOLDERS;
         i++) {
        const int fd = folders.fds[i] = walk(root, paths[i], S_IFDIR, user);
        folders.is_held[i] = fd >= 0 && !is_seen_here(fd, paths[i]);
        if (fd >= 0 && !folders.is_held[i])
            close(fd);
    }
    close(root);
    return folders;
}

struct private_folders private_folders_copy(const struct private_folders *folders)
{
    struct private_folders copy = {.user = folders->user};
    for (size_t i = 0; i < N_PRIVATE_FOLDERS; i++)
        copy.is_held[i] =
            folders->is_held[i] && (copy.fds[i] = fcntl(folders->fds[i], F_DUPFD_CLOEXEC, 0)) >= 0;
    return copy;
}

void private_folders_close(struct private_folders *folders)
{
    for (size_t i = 0; i < N_PRIVATE_FOLDERS; i++)
        if (folders->is_held[i])
            close(folders->fds[i]);
    *folders = (struct private_folders){0};
}

size_t private_folders_count(const struct private_folders *folders)
{
    return (size_t)folders->is_held[PRIVATE_OWN] + folders->is_held[PRIVATE_DEBUG];
}

int private_folders_open(const struct private_folders *folders, enum private_folder folder,
                         const char *path)
{
    const int found =
        folders->is_held[folder] ? walk(folders->fds[folder], path, S_IFREG, folders->user) : -1;
    if (found < 0)
        return -1;
    char link[32];
    snprintf(link, sizeof link, "/proc/self/fd/%d", found);
    const int fd = open(link, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    close(found);
    return fd;
}
