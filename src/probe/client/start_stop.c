#include "probe/client/start_stop.h"

#include "probe/client/failure.h"
#include "probe/client/request.h"
#include "probe/client/request_fds.h"
#include "probe/client/spawn.h"
#include "probe/client/steer.h"
#include "probe/loading.h"
#include "probe/probe.h"
#include "probe/process/environment.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <sys/auxv.h>
#include <unistd.h>

/* The pid of the process in which a thread is starting or stopping, or 0. A child that finds its
 * parent's there takes over. */
static _Atomic pid_t holder;

static bool try_lock(void)
{
    const pid_t self = (pid_t)raw_syscall(SYS_getpid);
    return atomic_exchange(&holder, self) != self;
}

void control_after_fork(void)
{
    holder = 0;
}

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
        probe_take_settings(settings);
    const bool has_begun = probe.in_tree && probe_begin();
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
    if (probe.may_not_spawn)
        return probe_fail(err, WICK_ERR_SYSTEM,
                          "a seccomp filter forbids what starting needs; call wick_start before "
                          "installing it");
    if (!probe_follow_late())
        return probe_fail(err, WICK_ERR_SYSTEM, "cannot handle SIGURG");
    control_watch_exit();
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
    probe_end();
    /* Another's agent goes on, for the programs that we start and for a later wick_start. */
    probe.in_tree = !has_own_agent();
    const int status = request_ask(REQUEST_STOP, NULL, 0, NULL, err);
    probe_release_arena();
    return status;
}

static int run_locked(int (*change)(const struct wick_options *, struct wick_error *),
                      const struct wick_options *options, struct wick_error *err)
{
    if (probe.confined)
        return probe_fail(err, WICK_ERR_NOT_RUNNING,
                          "a seccomp filter forbids wick's system calls");
    const int saved_errno = errno;
    int cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    while (!try_lock())
        request_nap();
    if (!probe_owns_process()) /* The child of a fork that ran none of our handlers. */
        probe_after_fork();
    const int status = change(options, err);
    holder = 0;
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
    return probe_is_active() || holder != 0 ? run_locked(stop, NULL, err) : WICK_OK;
}

HOOK bool wick_is_running(void)
{
    return probe_is_active();
}

void control_start_preloaded(char *const *environment, const char *program)
{
    struct wick_error err;
    const bool started =
        start_own_agent(&(struct wick_options){0}, environment, program, &err) == WICK_OK;
    if (!started)
        spawn_complaint("this program runs unprofiled: ", &err);
    environment_publish_before_main(started ? &probe.settings : NULL);
}

/* exit may have been called by a handler that interrupted the lock's holder, so it never waits. */
static void stop_at_exit(void *unused)
{
    (void)unused;
    struct wick_error err;
    if (!probe_is_active() || !has_own_agent() || !probe_owns_process() || !try_lock())
        return;
    if (stop(NULL, &err) == WICK_ERR_SYSTEM && environment_was_published())
        spawn_complaint("profiles may be missing: ", &err);
    holder = 0;
}

void control_watch_exit(void)
{
    static bool is_watching;
    /* With no library named, it outlasts the loader's own handler, which runs the destructors. */
    int (*const register_handler)(void (*)(void *), void *, void *) =
        is_watching ? NULL : loading_libc_function("__cxa_atexit");
    if (register_handler)
        is_watching = register_handler(stop_at_exit, NULL, NULL) == 0;
}
