#include "agent/detach.h"

#include "proc/procfs.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* Without /proc, only this many descriptors are tried. */
enum { MAX_GUESSED_FDS = 65536 };

static void close_unless_kept(int fd, int null, const int *keep, size_t n_keep)
{
    bool kept = fd == null;
    for (size_t i = 0; i < n_keep; i++)
        kept |= fd == keep[i];
    if (!kept && dup3(null, fd, O_CLOEXEC) < 0)
        close(fd);
}

void close_descriptors(const int *keep, size_t n_keep)
{
    const int null = open("/dev/null", O_RDWR | O_CLOEXEC);
    DIR *const folder = opendir("/proc/self/fd");
    if (folder) {
        for (const struct dirent *entry; (entry = readdir(folder));) {
            const int fd = (int)strtol(entry->d_name, NULL, 10);
            if (entry->d_name[0] != '.' && fd != dirfd(folder))
                close_unless_kept(fd, null, keep, n_keep);
        }
        closedir(folder);
    } else {
        for (int fd = 0; fd < MAX_GUESSED_FDS; fd++)
            if (fcntl(fd, F_GETFD) >= 0)
                close_unless_kept(fd, null, keep, n_keep);
    }
    if (null >= 0)
        close(null);
}

void detach_retitle(const char *name, char *const *words)
{
    char title[4096];
    char *const line = program_invocation_name;
    const ssize_t room = procfs_read(getpid(), "cmdline", title, sizeof title);
    if (room <= 0)
        return;
    size_t used = (size_t)snprintf(title, sizeof title, "%s", name);
    for (; *words && used < sizeof title; words++)
        used += (size_t)snprintf(title + used, sizeof title - used, " %s", *words);
    /* If it does not fit, the end matters more. */
    const size_t length = strlen(title);
    strncpy(line, title + (length < (size_t)room ? 0 : length + 1 - (size_t)room), (size_t)room);
}

static void become_helper(const char *name, const int *keep, size_t n_keep, int link)
{
    prctl(PR_SET_NAME, name);
    int kept[n_keep + 1];
    for (size_t i = 0; i < n_keep; i++)
        kept[i] = keep[i];
    kept[n_keep] = link;
    close_descriptors(kept, n_keep + 1);
}

enum detach_side detach(const char *name, const int *keep, size_t n_keep, int *link)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return DETACH_FAILED;

    const pid_t middle = fork();
    if (middle == 0) {
        sigset_t all;
        sigfillset(&all);
        sigprocmask(SIG_SETMASK, &all, NULL);
        if (fork() != 0)
            _exit(0);
        become_helper(name, keep, n_keep, ends[1]);
        *link = ends[1];
        return DETACH_CHILD;
    }
    close(ends[1]);
    if (middle < 0) {
        close(ends[0]);
        return DETACH_FAILED;
    }
    TEMP_FAILURE_RETRY(waitpid(middle, NULL, 0));
    *link = ends[0];
    return DETACH_PARENT;
}
