#include "probe/client/start_stop.h"

#include "probe/client/failure.h"
#include "probe/client/request.h"
#include "probe/client/request_fds.h"
#include "probe/client/spawn.h"
#include "probe/client/steer.h"
#include "probe/connection.h"
#include "probe/lifecycle.h"
#include "probe/loading.h"
#include "probe/memory/resident.h"
#include "probe/probe.h"
#include "probe/process/environment.h"
#include "probe/process_lock.h"
#include "probe/real.h"
#include "probe/stack/modules.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <sys/auxv.h>
#include <unistd.h>

static bool has_own_agent(void)
{
    return probe.settings.starter_pid == (uint64_t)probe.pid;
}

/* With the present settings, if there are no new ones. Forks wait meanwhile, so that no child gets
 * a half-begun recording or its descriptors. */
static bool begin(const struct settings *settings)
{
    const uint64_t mask = request_fds_begin_change();
    if (settings)
        lifecycle_take_settings(settings);
    const bool has_begun = probe.in_tree && lifecycle_begin();
    request_fds_end_change(mask);
    return has_begun;
}

static int start_own_agent(const struct wick_options *options, char *const *environment,
                           const char *program, struct wick_error *err)
{
    struct settings settings;
    const int status = spawn_agent(options, environment, program, &settings, err);
    if (status != WICK_OK)
        return status;
    environment_supersede(environment);
    if (begin(&settings))
        return WICK_OK;
    probe.in_tree = false;
    raw_syscall(SYS_kill, settings.agent_pid, SIGKILL); /* It has nothing to write. */
    return probe_fail(err, WICK_ERR_SYSTEM,
                      "cannot share memory with the agent; raise `ulimit -n`, `ulimit -f` or "
                      "`ulimit -v`");
}

static bool join_agent(void)
{
    struct settings settings;
    const char *text = getauxval(AT_SECURE) ? NULL : environment_value(environ, SETTINGS_VARIABLE);
    /* Behind libc, the constructor has left the environment alone. */
    const bool is_invited =
        !probe.is_in_front && probe.generation == 0 && text && settings_parse(text, &settings);
    return begin(is_invited ? &settings : NULL);
}

static int start(const struct wick_options *given, struct wick_error *err)
{
    static const char advice[] = "set the options' `size` to their sizeof";
    struct wick_options options = {0};
    if (given && given->size % sizeof(void *) != 0)
        return probe_fail(err, WICK_ERR_ARGUMENT, advice);
    int status = steer_read_options(given, &options, sizeof options, advice, err);
    if (status != WICK_OK || probe_is_active())
        return status;
    if (probe.is_duplicate)
        return probe_fail(err, WICK_ERR_ARGUMENT,
                          "another copy of libwick.so is loaded already; open this one by the name "
                          "libwick.so.0, and not by its path");
    if ((probe.settings.forbidden & CALLS_TO_START_AGENT))
        return probe_fail(err, WICK_ERR_SYSTEM,
                          "a seccomp filter forbids what starting needs; call wick_start before "
                          "installing it");
    if (loading_has_old_libc())
        return probe_fail(err, WICK_ERR_SYSTEM, "profiling needs glibc 2.28 or later");
    if (probe.pid == 0) { /* The constructor kept out. */
        probe.pid = (pid_t)raw_syscall(SYS_getpid);
        modules_start();
    }
    if (!lifecycle_follow_late())
        return probe_fail(err, WICK_ERR_SYSTEM, "cannot handle SIGURG");
    stop_watch_exit();
    if (!join_agent())
        status = start_own_agent(&options, environ, program_invocation_short_name ?: "", err);
    if (status == WICK_OK)
        probe_count(COUNTER_STARTED_LATE, 1);
    return status;
}

static int stop(const struct wick_options *unused, struct wick_error *err)
{
    (void)unused;
    if (!probe_is_active())
        return WICK_OK;
    lifecycle_end();
    /* Another's agent goes on, for the programs that we start and for a later wick_start. */
    probe.in_tree = !has_own_agent();
    const int status = request_command(REQUEST_STOP, NULL, err);
    connection_release();
    return status;
}

static int run_locked(int (*change)(const struct wick_options *, struct wick_error *),
                      const struct wick_options *options, struct wick_error *err)
{
    const int saved_errno = errno;
    int cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    if (!process_lock_take(&probe.changing_pid)) {
        pthread_setcancelstate(cancel_state, NULL);
        return probe_fail(err, WICK_ERR_NOT_RUNNING,
                          "a seccomp filter forbids wick's system calls");
    }
    if (probe.pid != 0 &&
        !probe_owns_process()) /* The child of a fork that ran none of our handlers. */
        lifecycle_after_fork();
    const int status = change(options, err);
    probe.changing_pid = 0;
    pthread_setcancelstate(cancel_state, NULL);
    errno = saved_errno;
    return status;
}

HOOK int wick_start(const struct wick_options *options, struct wick_error *err)
{
    return run_locked(start, options, err);
}

HOOK int wick_stop(struct wick_error *err)
{
    return probe_is_active() || probe.changing_pid != 0 ? run_locked(stop, NULL, err) : WICK_OK;
}

HOOK bool wick_is_running(void)
{
    return probe_is_active();
}

void start_preloaded(char *const *environment, const char *program)
{
    struct wick_error err = {0};
    const bool started = start_own_agent(NULL, environment, program, &err) == WICK_OK;
    if (err.message[0])
        spawn_complaint(started ? "" : "this program runs unprofiled: ", &err);
    environment_publish_before_main(started ? &probe.settings : NULL);
}

/* exit may have been called by a handler that interrupted the lock's holder, so it never waits. */
static void stop_at_exit(void *unused)
{
    (void)unused;
    struct wick_error err;
    if (probe_is_confined() || !probe_is_active() || !has_own_agent() || !probe_owns_process() ||
        !process_lock_try(&probe.changing_pid))
        return;
    if (stop(NULL, &err) == WICK_ERR_SYSTEM && environment_was_published())
        spawn_complaint("profiles may be missing: ", &err);
    probe.changing_pid = 0;
}

/* An exit with no handlers is not held up, unless it may end the agent too: a shell is often all
 * that a container runs. */
static _Noreturn void exit_now(int status)
{
    resident_before_exit();
    if (probe.settings.is_contained)
        stop_at_exit(NULL);
    REAL(_exit)(status);
    __builtin_unreachable();
}

HOOK void _exit(int status)
{
    exit_now(status);
}

HOOK void _Exit(int status)
{
    exit_now(status);
}

void stop_watch_exit(void)
{
    static bool is_watching;
    /* With no library named, it outlasts the loader's own handler, which runs the destructors. */
    int (*const register_handler)(void (*)(void *), void *, void *) =
        is_watching ? NULL : loading_libc_function("__cxa_atexit");
    if (register_handler)
        is_watching = register_handler(stop_at_exit, NULL, NULL) == 0;
    int (*const register_quick)(void (*)(void *), void *) =
        register_handler ? loading_libc_function("__cxa_at_quick_exit") : NULL;
    if (register_quick)
        register_quick(stop_at_exit, NULL);
}
