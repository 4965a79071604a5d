#include "agent/sandbox.h"

#include "base/error.h"
#include "base/vec.h"
#include "sys/thread_status.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define NEEDED(name) SYSTEM_CALL(name, CALLS_TO_CONNECT, )
#define MADE(name, ...) SYSTEM_CALL(name, CALLS_TO_RECORD, __VA_ARGS__)

/* The agent's own, beyond the probe's and those of any program with threads and children.
 * A test holds the list against a trace. */
// clang-format off
static const struct system_call agent_calls[] = {
    NEEDED(accept4), NEEDED(bind), NEEDED(epoll_create1), NEEDED(epoll_ctl), NEEDED(getrandom),
    NEEDED(listen), NEEDED(recvmsg), NEEDED(signalfd4), NEEDED(socketpair),
    MADE(clock_getres), MADE(clock_nanosleep), MADE(close_range), MADE(dup3), MADE(eventfd2),
    MADE(faccessat2), MADE(fdatasync), MADE(flock), MADE(fsync), MADE(getdents64),
    MADE(get_robust_list), MADE(getpeername), MADE(getsockname),
    MADE(ioctl), MADE(kill, 0, 0), MADE(pidfd_open),
    MADE(pipe2), MADE(recvfrom), MADE(renameat), MADE(renameat2), MADE(sendfile), MADE(sendto),
    MADE(setsid), MADE(setsockopt), MADE(sysinfo), MADE(timerfd_create), MADE(timerfd_settime),
    MADE(uname), MADE(unlinkat), MADE(wait4), MADE(writev),
#ifdef __x86_64__
    MADE(epoll_wait), MADE(getpgrp), MADE(mkdir), MADE(poll), MADE(readlink), MADE(rmdir),
#else
    MADE(epoll_pwait), MADE(getpgid), MADE(mkdirat),
#endif
};
// clang-format on

static uint64_t count_filters(void)
{
    struct thread_status status;
    return thread_status_read(AT_FDCWD, THREAD_STATUS_OWN, &status) ? status.n_filters
                                                                    : prctl(PR_GET_SECCOMP) != 0;
}

static bool is_refused(const struct system_call *call)
{
    long arguments[ARRAY_COUNT(call->arguments)];
    for (size_t i = 0; i < ARRAY_COUNT(arguments); i++)
        arguments[i] =
            i < call->n_arguments && call->arguments[i] != CALL_ANY ? call->arguments[i] : -1;
    if (call->number == SYS_rt_sigreturn) /* No argument makes it harmless. */
        return false;
    return syscall(call->number, arguments[0], arguments[1], arguments[2], arguments[3], -1L, -1L) <
               0 &&
           call->purpose == CALLS_TO_CONNECT &&
           (errno == EPERM || errno == EACCES || errno == ENOSYS || errno == EAFNOSUPPORT);
}

/* Of the calls with one of these purposes. Returns its name, or NULL if there is none or no child
 * could be had. */
static const char *first_forbidden(const struct system_call *calls, size_t count, unsigned purposes)
{
    if (count_filters() == 0)
        return NULL;
    const char *volatile *const trying =
        mmap(NULL, sizeof *trying, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (trying == MAP_FAILED)
        return NULL;

    const pid_t child = fork();
    if (child == 0) {
        *trying = "prctl";
        prctl(PR_SET_DUMPABLE, 0);
        for (size_t i = 0; i < count; i++) {
            *trying = calls[i].name;
            if ((calls[i].purpose & purposes) && is_refused(&calls[i]))
                _exit(0);
        }
        *trying = NULL;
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
    const unsigned purposes = CALLS_TO_RECORD | CALLS_TO_CONNECT;
    const char *const name =
        first_forbidden(probe_calls, n_probe_calls, purposes)
            ?: first_forbidden(agent_calls, ARRAY_COUNT(agent_calls), purposes);
    return name ? wick_fail(err, WICK_ERR_SYSTEM,
                            "a seccomp filter forbids the system call %s, which wick needs; allow "
                            "it in the container's profile or in SystemCallFilter=",
                            name)
                : WICK_OK;
}

bool sandbox_kills_for(enum call_purpose purpose)
{
    return first_forbidden(probe_calls, n_probe_calls, purpose) != NULL;
}

void sandbox_describe(struct settings *settings)
{
    settings->n_filters = count_filters();
    settings->forbidden = 0;
    for (unsigned purpose = CALLS_FOR_PERF_CLOCK; purpose <= CALLS_TO_MARK; purpose *= 2)
        settings->forbidden |= sandbox_kills_for(purpose) ? purpose : 0;
}
