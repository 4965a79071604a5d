#include "agent/detach.h"

#include "collect/procfs.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* How far to go one by one, where the kernel has no close_range. */
enum { MAX_CLOSED_SINGLY = 65536 };

void close_descriptors(int first, const int *keep, size_t n_keep)
{
    for (int next_kept = 0; next_kept != INT_MAX; first = next_kept + (next_kept != INT_MAX)) {
        next_kept = INT_MAX;
        for (size_t i = 0; i < n_keep; i++)
            if (keep[i] >= first && keep[i] < next_kept)
                next_kept = keep[i];
        if (first < next_kept && close_range((unsigned)first, (unsigned)next_kept - 1, 0) != 0)
            for (int fd = first; fd < next_kept && fd < MAX_CLOSED_SINGLY; fd++)
                close(fd);
    }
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
    const int null = open("/dev/null", O_RDWR);
    for (int fd = 0; fd <= STDERR_FILENO; fd++)
        if (null < 0 || dup2(null, fd) < 0)
            close(fd);

    int kept[n_keep + 1];
    for (size_t i = 0; i < n_keep; i++)
        kept[i] = keep[i];
    kept[n_keep] = link;
    close_descriptors(STDERR_FILENO + 1, kept, n_keep + 1);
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
