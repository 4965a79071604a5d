#include "agent/sandbox.h"

#include "proc/procfs.h"
#include "sys/probe_calls.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

struct call {
    const char *name; /* NULL ends a list. */
    long number;
    bool must_work; /* Otherwise it may fail, so long as it returns. */
};

#define NEEDED(name) {#name, SYS_##name, true},
#define MADE(name) {#name, SYS_##name, false},

// clang-format off
static const struct call all_calls[] = {
    PROBE_CALLS(MADE) PROBE_CONNECTING_CALLS(NEEDED)
    NEEDED(accept4) NEEDED(bind) NEEDED(epoll_create1) NEEDED(epoll_ctl) NEEDED(getrandom)
    NEEDED(listen) NEEDED(recvmsg) NEEDED(signalfd4) NEEDED(socketpair)
    MADE(flock) MADE(pidfd_open) MADE(renameat2)
    {0},
};
// clang-format on

static bool is_refused(const struct call *call)
{
    if (call->number == SYS_rt_sigreturn) /* No argument makes it harmless. */
        return false;
    return syscall(call->number, -1L, -1L, -1L, -1L, -1L, -1L) < 0 && call->must_work &&
           (errno == EPERM || errno == EACCES || errno == ENOSYS);
}

/* Returns its name, or NULL if there is none or no child could be had. */
static const char *first_forbidden(const struct call *calls)
{
    if (procfs_status_number(getpid(), "Seccomp") == 0)
        return NULL;
    const char *volatile *const trying =
        mmap(NULL, sizeof *trying, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (trying == MAP_FAILED)
        return NULL;

    const pid_t child = fork();
    if (child == 0) {
        *trying = "prctl";
        prctl(PR_SET_DUMPABLE, 0);
        for (*trying = calls->name; calls->name && !is_refused(calls);)
            *trying = (++calls)->name;
        _exit(0);
    }
    if (child > 0)
        TEMP_FAILURE_RETRY(waitpid(child, NULL, 0));
    const char *const name = *trying;
    munmap((void *)trying, sizeof *trying);
    return name;
}

int sandbox_check(struct wick_error *err)
{
    const char *const name = first_forbidden(all_calls);
    return name ? wick_fail(err, WICK_ERR_SYSTEM,
                            "a seccomp filter forbids the system call %s, which wick needs; allow "
                            "it in the container's profile or in SystemCallFilter=",
                            name)
                : WICK_OK;
}

bool sandbox_kills_for_perf(void)
{
    return first_forbidden((const struct call[]){MADE(perf_event_open){0}}) != NULL;
}
