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
    MAX_WAIT_NS = 1000000000,
};

bool tasks_visit(void (*visit)(const struct task *task, void *context), void *context)
{
    const long directory =
        raw_syscall(SYS_openat, AT_FDCWD, "/proc/self/task", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (directory < 0)
        return false;
    _Alignas(struct dirent64) char entries[1024] = "";
    for (long size; (size = raw_syscall(SYS_getdents64, directory, entries, sizeof entries)) > 0;) {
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
    return true;
}

static void sleep_for(long ns)
{
    struct timespec left = {.tv_nsec = ns};
    while (raw_syscall(SYS_nanosleep, &left, &left) == -EINTR)
        continue;
}

struct wait {
    pid_t caller;
    int64_t deadline_ns;
};

/* A flag would not do: a handler is entered before it can set one, and returns after clearing it.
 * But the handler and the ledger both run with every signal blocked. */
static void wait_for(const struct task *task, void *context)
{
    const struct wait *wait = context;
    int64_t outside_since_ns = -1; /* On its CPU clock. */
    struct thread_status status;
    while (task->tid != wait->caller && clock_read_ns(CLOCK_MONOTONIC) < wait->deadline_ns &&
           thread_status_read(task->directory, task->status_path, &status) && status.state != 'Z') {
        const bool is_masked = tasks_mask_is_brief(status.blocked_signals);
        /* The kernel's own workers, as for io_uring, sleep with every signal blocked. */
        if (status.state == 'S' && !(is_masked && threads_follows(task->tid)))
            return;
        const int64_t cpu_ns = clock_read_ns(clock_of_thread(task->tid));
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
    struct wait wait = {(pid_t)raw_syscall(SYS_gettid),
                        clock_read_ns(CLOCK_MONOTONIC) + MAX_WAIT_NS};
    if (!(may_list && tasks_visit(wait_for, &wait)) && probe.has_had_threads)
        sleep_for(BLIND_WAIT_NS);
}
