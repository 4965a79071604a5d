#include "probe/thread/tasks.h"

#include "probe/clock.h"
#include "probe/thread/threads.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <time.h>

enum {
    /* More CPU time than a hook takes from reading the probe's state to its last system call, or
     * the kernel from taking a signal off the queue to blocking it. */
    PASSING_NS = 200000,
    BLIND_WAIT_NS = 50000000,
    FEW_NAPS = 100,
    MAX_NAPS = 4000,
};

bool tasks_visit(void (*visit)(const struct task *task, void *context), void *context)
{
    const long directory =
        raw_syscall(SYS_openat, AT_FDCWD, "/proc/self/task", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (directory < 0)
        return false;
    _Alignas(struct dirent64) char entries[1024] = "";
    long size;
    while ((size = raw_syscall(SYS_getdents64, directory, entries, sizeof entries)) > 0) {
        for (long at = 0; at < size;) {
            const struct dirent64 *entry = (const struct dirent64 *)(entries + at);
            at += entry->d_reclen;
            struct task task = {.directory = (int)directory};
            const size_t length =
                strnlen(entry->d_name, sizeof task.status_path - sizeof "/status");
            for (size_t i = 0; i < length && entry->d_name[i] != '.'; i++)
                task.tid = task.tid * 10 + (entry->d_name[i] - '0');
            memcpy(mempcpy(task.status_path, entry->d_name, length), "/status", sizeof "/status");
            if (task.tid != 0)
                visit(&task, context);
        }
    }
    raw_syscall(SYS_close, directory);
    return size == 0;
}

static void sleep_for(long ns)
{
    struct timespec left = {.tv_nsec = ns};
    while (raw_syscall(SYS_nanosleep, &left, &left) == -EINTR)
        continue;
}

struct wait {
    pid_t caller;
    int n_naps;
    bool is_blind; /* To some thread. */
};

/* A flag would not do: a handler is entered before it can set one, and returns after clearing it.
 * But the handler and the ledger both run with every signal blocked. */
static void wait_for(const struct task *task, void *context)
{
    struct wait *const wait = context;
    int64_t outside_since_ns = -1; /* On its CPU clock. */
    for (; task->tid != wait->caller && wait->n_naps < MAX_NAPS; wait->n_naps++) {
        struct thread_status status;
        /* The clock fails where /proc is of another pid namespace. */
        struct timespec used = {0};
        if (!thread_status_read(task->directory, task->status_path, &status) ||
            raw_syscall(SYS_clock_gettime, clock_of_thread(task->tid), &used) != 0) {
            wait->is_blind = true;
            return;
        }
        const bool is_masked = tasks_mask_is_brief(status.blocked_signals);
        /* The kernel's own workers, as for io_uring, sleep with every signal blocked. */
        const bool is_kernels =
            is_masked && wait->n_naps >= FEW_NAPS && !threads_follows(task->tid);
        if (status.state == 'Z' || (status.state == 'S' && (!is_masked || is_kernels)))
            return;
        const int64_t cpu_ns = used.tv_sec * 1000000000 + used.tv_nsec;
        if (is_masked || (status.pending_signals & ~status.blocked_signals))
            outside_since_ns = -1;
        else if (outside_since_ns < 0)
            outside_since_ns = cpu_ns;
        else if (cpu_ns - outside_since_ns >= PASSING_NS)
            return;
        sleep_for(PASSING_NS);
    }
}

void tasks_wait_outside_probe(bool may_list)
{
    struct wait wait = {.caller = (pid_t)raw_syscall(SYS_gettid)};
    const bool is_listed = may_list && tasks_visit(wait_for, &wait);
    if ((!is_listed || wait.is_blind) && probe.has_had_threads)
        sleep_for(BLIND_WAIT_NS);
}
