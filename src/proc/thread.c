#include "proc/thread.h"

#include "base/clock.h"
#include "proc/procfs.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { LINE_BYTES = 256, STATUS_BYTES = 16384 };

bool remote_list_threads(pid_t pid, tid_vec *tids)
{
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/task", pid);
    DIR *const folder = opendir(path);
    bool ok = true;

    tids->count = 0;
    if (!folder)
        return false;
    for (const struct dirent *entry; ok && (entry = readdir(folder));)
        if (entry->d_name[0] != '.')
            ok = vec_push(tids, (pid_t)strtol(entry->d_name, NULL, 10));
    closedir(folder);
    return ok && tids->count > 0;
}

ssize_t remote_thread_file(pid_t pid, pid_t tid, const char *name, char *out, size_t size)
{
    char path[64];
    snprintf(path, sizeof path, "task/%d/%s", tid, name);
    return procfs_read(pid, path, out, size);
}

static const char *const file_names[REMOTE_FILES] = {
    [REMOTE_SCHEDSTAT] = "schedstat", [REMOTE_STATUS] = "status", [REMOTE_SYSCALL] = "syscall"};

int remote_thread_open(pid_t pid, pid_t tid, enum remote_file file)
{
    return procfs_open(pid, "task/%d/%s", tid, file_names[file]);
}

ssize_t remote_thread_read(pid_t pid, pid_t tid, const struct remote_files *kept,
                           enum remote_file file, char *out, size_t size)
{
    if (!kept || kept->fds[file] < 0)
        return remote_thread_file(pid, tid, file_names[file], out, size);
    const ssize_t count = pread(kept->fds[file], out, size - 1, 0);
    out[count > 0 ? count : 0] = '\0';
    return count;
}

/* The line is "running", "-1 SP PC", or "NUMBER ARGUMENT... SP PC". */
enum remote_result remote_thread_call(pid_t pid, pid_t tid, const struct remote_files *kept,
                                      struct remote_call *call)
{
    char line[LINE_BYTES];
    char *rest;

    if (remote_thread_read(pid, tid, kept, REMOTE_SYSCALL, line, sizeof line) <= 0) {
        const bool refused = errno == EACCES || errno == EPERM;
        /* The files of a thread that is ending pass to root. */
        char statm[LINE_BYTES];
        return refused && remote_thread_file(pid, tid, "statm", statm, sizeof statm) > 0 &&
                       statm[0] != '0'
                   ? REMOTE_DENIED
                   : REMOTE_GONE;
    }
    if (line[0] == 'r')
        return REMOTE_RUNNING;
    *call = (struct remote_call){.number = strtoll(line, &rest, 10)};
    if (call->number < 0)
        call->number = REMOTE_NO_CALL;
    else
        for (size_t i = 0; i < REMOTE_CALL_ARGUMENTS; i++)
            call->arguments[i] = strtoull(rest, &rest, 16);
    call->sp = strtoull(rest, &rest, 16);
    call->pc = strtoull(rest, &rest, 16);
    return call->sp != 0 || call->pc != 0 ? REMOTE_OK : REMOTE_GONE;
}

bool remote_thread_schedule(pid_t pid, pid_t tid, const struct remote_files *kept,
                            struct remote_schedule *schedule)
{
    char line[LINE_BYTES];
    char *rest;
    const bool found = remote_thread_read(pid, tid, kept, REMOTE_SCHEDSTAT, line, sizeof line) > 0;

    schedule->run_ns = strtoull(line, &rest, 10);
    schedule->runnable_ns = strtoull(rest, &rest, 10);
    schedule->n_runs = strtoull(rest, &rest, 10);
    return found || remote_thread_file(pid, tid, "comm", line, sizeof line) > 0;
}

/* The line is "TID (NAME) STATE ...", and the name may hold brackets. */
bool remote_thread_status(pid_t pid, pid_t tid, struct remote_status *status)
{
    enum { STATE_FIELD = 3, START_FIELD = 22, CPU_FIELD = 39 };
    char line[4 * LINE_BYTES];
    remote_thread_file(pid, tid, "stat", line, sizeof line);
    const char *const opening = strchr(line, '(');
    const char *const closing = strrchr(line, ')');

    if (!opening || !closing || closing[1] != ' ')
        return false;
    snprintf(status->name, sizeof status->name, "%.*s", (int)(closing - opening - 1), opening + 1);
    status->state = closing[2];
    const char *space = closing + 1;
    status->began_ns = 0;
    for (int field = STATE_FIELD; space && field < CPU_FIELD; field++) {
        if (field == START_FIELD) {
            const int64_t tick_ns = NS_PER_SECOND / sysconf(_SC_CLK_TCK);
            status->began_ns = strtoll(space, NULL, 10) * tick_ns + tick_ns / 2 -
                               (clock_ns(CLOCK_BOOTTIME) - clock_ns(CLOCK_MONOTONIC));
        }
        space = strchr(space + 1, ' ');
    }
    status->cpu = space ? (int)strtol(space, NULL, 10) : -1;
    return true;
}

pid_t remote_thread_inner_id(pid_t pid, pid_t tid)
{
    char status[STATUS_BYTES];
    if (remote_thread_file(pid, tid, "status", status, sizeof status) <= 0)
        return 0;
    char *const line = strstr(status, "\nNSpid:\t");
    if (!line)
        return tid;
    *strchrnul(line + 1, '\n') = '\0';
    return (pid_t)strtol(strrchr(line, '\t'), NULL, 10);
}

uint64_t remote_thread_robust_list(pid_t tid)
{
    uint64_t list = 0;
    size_t list_size;
    return syscall(SYS_get_robust_list, tid, &list, &list_size) == 0 ? list : 0;
}

static int yama_scope(void)
{
    char digit = '0';
    const int fd = open("/proc/sys/kernel/yama/ptrace_scope", O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return 0;
    const bool found = read(fd, &digit, 1) == 1;
    close(fd);
    return found ? digit - '0' : 0;
}

/* The kernel gives root the files of a process that is not dumpable. */
static bool is_dumpable(pid_t pid)
{
    char path[32];
    struct stat status;
    snprintf(path, sizeof path, "/proc/%d/mem", pid);
    return stat(path, &status) != 0 || status.st_uid == geteuid();
}

static const char *denial_text(pid_t pid)
{
    const int64_t user = procfs_status_number(pid, "Uid");
    const int scope = yama_scope();

    if (scope >= 3)
        return "Yama forbids all tracing (kernel.yama.ptrace_scope is 3); set it lower and reboot";
    if (geteuid() == 0)
        return "this root lacks CAP_SYS_PTRACE, or a security module forbids it; in a container, "
               "add --cap-add=SYS_PTRACE";
    if (user >= 0 && user != geteuid())
        return "it belongs to another user; run wick as that user, or with sudo";
    if (!is_dumpable(pid))
        return "it is not dumpable, as after a change of user; run wick with sudo, or have the "
               "program call prctl(PR_SET_DUMPABLE, 1)";
    if (scope > 0)
        return "Yama restricts tracing (kernel.yama.ptrace_scope), even of a program under "
               "`wick run`; run wick with sudo, or allow it with "
               "`sudo sysctl kernel.yama.ptrace_scope=0`";
    return "it has another group or more capabilities, or a security module forbids it; run wick "
           "with sudo";
}

int remote_explain_denial(pid_t pid, struct wick_error *err)
{
    return wick_fail(err, WICK_ERR_SYSTEM, "may not read the threads of process %d: %s", pid,
                     denial_text(pid));
}

bool remote_list_children(pid_t pid, tid_vec *children)
{
    tid_vec tids = {0};
    bool is_whole = remote_list_threads(pid, &tids);
    char *word = NULL;
    size_t room = 0;
    children->count = 0;
    vec_for_each (tid, &tids) {
        const int fd = procfs_open(pid, "task/%d/children", *tid);
        FILE *const file = fd >= 0 ? fdopen(fd, "r") : NULL;
        while (file && getdelim(&word, &room, ' ', file) > 1)
            is_whole &= vec_push(children, (pid_t)strtol(word, NULL, 10));
        if (file)
            fclose(file);
        else if (fd >= 0)
            close(fd);
    }
    free(word);
    vec_free(&tids);
    return is_whole;
}
