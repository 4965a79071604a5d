#include "proc/exit_signal.h"

#include "proc/procfs.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/wait.h>

/* The kernel's struct pidfd_info, as first released. */
struct exit_info {
    uint64_t mask;
    uint64_t cgroup;
    uint32_t ids[11];
    int32_t status;
};

#define PIDFD_GET_EXIT_INFO _IOWR(0xff, 11, struct exit_info)
enum { INFO_EXIT = 1 << 3, STATUS_FIELD = 52 };

/* Returns -1 unless the process is a zombie. */
static int status_of_zombie(pid_t pid)
{
    char line[1024];
    procfs_read(pid, "stat", line, sizeof line);
    const char *field = strrchr(line, ')');
    if (!field || strncmp(field, ") Z", 3) != 0)
        return -1;
    for (int number = 2; field && number < STATUS_FIELD; number++)
        field = strchr(field + 1, ' ');
    return field ? (int)strtol(field, NULL, 10) : -1;
}

int death_violent_signal(pid_t pid, int pidfd)
{
    struct exit_info info = {.mask = INFO_EXIT};
    int status = status_of_zombie(pid);
    if (status <= 0 && ioctl(pidfd, PIDFD_GET_EXIT_INFO, &info) == 0 && (info.mask & INFO_EXIT))
        status = info.status;

    switch (status > 0 && WIFSIGNALED(status) ? WTERMSIG(status) : 0) {
    case SIGKILL:
    case SIGSEGV:
    case SIGABRT:
    case SIGBUS:
    case SIGILL:
    case SIGFPE:
    case SIGSYS:
    case SIGTRAP:
        return WTERMSIG(status);
    default:
        return 0;
    }
}
