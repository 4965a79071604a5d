#include "probe/load.h"

#include "probe/client/start_stop.h"
#include "probe/lifecycle.h"
#include "probe/loading.h"
#include "probe/memory/allocators.h"
#include "probe/probe.h"
#include "probe/process/arguments.h"
#include "probe/process/environment.h"
#include "probe/process/sanitizer.h"
#include "probe/process/seccomp.h"
#include "probe/real.h"
#include "probe/stack/modules.h"
#include "protocol/message.h"

#include <errno.h>
#include <sys/auxv.h>

static bool is_loaded;

static void take_stock(void)
{
    probe.pid = (pid_t)raw_syscall(SYS_getpid);
    modules_start();
}

/* A program that merely inherited the probe must not die of it. So until its filters are known to
 * be harmless, the only calls made are those that the loader has made. */
static void join(const struct settings *settings, bool is_other_version, const char *program)
{
    struct thread_status status;
    probe.settings.n_filters = settings->n_filters;
    if (!seccomp_check(&status)) {
        probe.confined = true;
    } else if (is_other_version || loading_has_old_libc()) {
        message_send(settings, MESSAGE_UNPROBED,
                     is_other_version ? EXECUTABLE_OTHER_VERSION : EXECUTABLE_OLD_LIBC, program,
                     -1);
    } else {
        take_stock();
        lifecycle_take_settings(settings);
        if (lifecycle_join(&status) && settings->starter_pid == (uint64_t)probe.pid)
            stop_watch_exit();
    }
}

static void load_in_front(const char *program, char **environment)
{
    struct settings settings;
    /* The user of a setuid program must not steer it, nor be sent its addresses. */
    const enum environment_wish wish = getauxval(AT_SECURE)
                                           ? ENVIRONMENT_SILENT
                                           : environment_take_settings(environment, &settings);
    if (wish == ENVIRONMENT_JOIN || wish == ENVIRONMENT_OTHER_VERSION) {
        join(&settings, wish == ENVIRONMENT_OTHER_VERSION, program);
    } else if (wish != ENVIRONMENT_KEEP_OUT && !loading_has_old_libc() &&
               !(wish == ENVIRONMENT_START && loading_is_into_wick())) {
        take_stock();
        if (!lifecycle_follow())
            return;
        stop_watch_exit();
        allocators_bind(true);
        if (wish == ENVIRONMENT_START)
            start_preloaded(environment, program);
    }
}

/* The library is linked with -z initfirst, so at a program's start this runs before every other
 * constructor, libc's included: `environ` is not set yet. That way the others' time and threads are
 * sampled too. */
__attribute__((constructor)) static void load(int argc, char **argv, char **environment)
{
    if (is_loaded)
        return;
    const int saved_errno = errno;
    is_loaded = true;
    probe.is_in_front = loading_is_in_front();
    real_resolve();
    probe.is_duplicate = loading_is_duplicate();
    if (probe.is_duplicate) {
        /* The first copy does the work. */
    } else if (probe.is_in_front) {
        if (argv != &program_invocation_name)
            arguments_remember(argc, argv);
        sanitizer_allow_preloading();
        load_in_front(argc > 0 ? argv[0] : "", environment);
    } else if (!loading_has_old_libc()) {
        take_stock();
        loading_bind_hooks();
    }
    errno = saved_errno;
}

void load_now(void)
{
    if (!is_loaded && environ)
        load(1, &program_invocation_name, environ);
}

__attribute__((destructor)) static void unload(void)
{
    lifecycle_exit();
    modules_before_exit();
}
