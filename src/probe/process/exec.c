/* exec.c: hooks for every way to start a program. glibc's variants call its execve directly, so
 * each has its own. All are async-signal-safe, and safe in the child of vfork. */
#include "probe/connection.h"
#include "probe/lookup.h"
#include "probe/process/environment.h"
#include "probe/process/seccomp.h"
#include "probe/real.h"
#include "probe/stack/modules.h"
#include "probe/thread/threads.h"
#include "protocol/message.h"

#include <fcntl.h>
#include <stdarg.h>
#include <string.h>

/* A longer name found along PATH is not inspected. Small, because callers' stacks may be. */
enum { MAX_FOUND_PATH = 512 };

struct launch {
    environment_user *call;
    bool searches_path;
    int directory;
    const char *path;
    char *const *arguments;
    int flags;
    pid_t *child;
    const posix_spawn_file_actions_t *actions;
    const posix_spawnattr_t *attributes;
    spawn_function *spawn;
};

/* Tells the agent of a program that will run unobserved. */
__attribute__((noinline)) static enum executable_kind inspect(const struct launch *launch)
{
    char found[MAX_FOUND_PATH];
    const char *path = launch->path;

    struct thread_status status;
    if (probe_is_confined())
        return EXECUTABLE_FILTERED;
    if (!seccomp_check(&status)) {
        probe_count(COUNTER_UNREACHED_CHILDREN, 1);
        return EXECUTABLE_FILTERED;
    }
    if (launch->searches_path && !strchr(path, '/')) {
        if (!executable_search(path, environment_value(environ, "PATH"), found, sizeof found))
            return EXECUTABLE_MISSING;
        path = found;
    }
    enum executable_kind kind = executable_inspect(launch->directory, path);
    if (kind == EXECUTABLE_DYNAMIC && *modules_probe_path() &&
        raw_syscall(SYS_faccessat, AT_FDCWD, modules_probe_path(), R_OK) != 0)
        kind = EXECUTABLE_PROBE_UNREADABLE;
    if (kind != EXECUTABLE_DYNAMIC && kind != EXECUTABLE_MISSING)
        message_send(&probe.settings, MESSAGE_UNPROBED, kind, path, -1);
    if (kind != EXECUTABLE_MISSING && probe_is_active() && !connection_is_possible())
        probe_count(COUNTER_UNREACHED_CHILDREN, 1);
    return kind;
}

static int start(const struct launch *launch, char *const *environment)
{
    if (!launch->path)
        return launch->call(environment, launch);

    const bool follows = probe.in_tree;
    const enum executable_kind kind = follows ? inspect(launch) : EXECUTABLE_MISSING;
    uint64_t mask;
    const bool revealed = kind != EXECUTABLE_FILTERED && signal_mask_reveal(&mask);
    const int result = follows ? environment_pass(environment, kind, launch->call, launch)
                               : launch->call(environment, launch);
    if (revealed)
        signal_mask_conceal(mask);
    return result;
}

static int call_execve(char *const *environment, const void *context)
{
    const struct launch *launch = context;
    return (launch->searches_path ? REAL(execvpe) : REAL(execve))(launch->path, launch->arguments,
                                                                  environment);
}

static int call_execveat(char *const *environment, const void *context)
{
    const struct launch *launch = context;
    return REAL(execveat)(launch->directory, launch->path, launch->arguments, environment,
                          launch->flags);
}

static int call_fexecve(char *const *environment, const void *context)
{
    const struct launch *launch = context;
    return REAL(fexecve)(launch->directory, launch->arguments, environment);
}

static int call_posix_spawn(char *const *environment, const void *context)
{
    const struct launch *launch = context;
    return launch->spawn(launch->child, launch->path, launch->actions, launch->attributes,
                         launch->arguments, environment);
}

static int exec(bool searches_path, const char *path, char *const *arguments,
                char *const *environment)
{
    const struct launch launch = {.call = call_execve,
                                  .searches_path = searches_path,
                                  .directory = AT_FDCWD,
                                  .path = path,
                                  .arguments = arguments};
    return start(&launch, environment);
}

HOOK int execve(const char *path, char *const arguments[], char *const environment[])
{
    return exec(false, path, arguments, environment);
}

HOOK int execv(const char *path, char *const arguments[])
{
    return exec(false, path, arguments, environ);
}

HOOK int execvpe(const char *name, char *const arguments[], char *const environment[])
{
    return exec(true, name, arguments, environment);
}

HOOK int execvp(const char *name, char *const arguments[])
{
    return exec(true, name, arguments, environ);
}

HOOK __typeof__(*real_functions.execveat) hook_execveat;
HOOK int hook_execveat(int directory, const char *path, char *const arguments[],
                       char *const environment[], int flags)
{
    const struct launch launch = {.call = call_execveat,
                                  .directory = directory,
                                  .path = path,
                                  .arguments = arguments,
                                  .flags = flags};
    return start(&launch, environment);
}

HOOK_VERSION(execveat, 34);

HOOK int fexecve(int fd, char *const arguments[], char *const environment[])
{
    const struct launch launch = {
        .call = call_fexecve, .directory = fd, .path = "", .arguments = arguments};
    return start(&launch, environment);
}

enum list_form { LIST_PLAIN, LIST_SEARCHES_PATH, LIST_ENDS_WITH_ENVIRONMENT };

static int exec_list(enum list_form form, const char *path, const char *first, va_list rest)
{
    size_t count = 1;
    va_list counter;
    va_copy(counter, rest);
    while (va_arg(counter, char *))
        count++;
    va_end(counter);

    char *arguments[count + 1];
    arguments[0] = (char *)first;
    for (size_t i = 1; i <= count; i++)
        arguments[i] = va_arg(rest, char *);
    return exec(form == LIST_SEARCHES_PATH, path, arguments,
                form == LIST_ENDS_WITH_ENVIRONMENT ? va_arg(rest, char *const *) : environ);
}

#define LIST_HOOK(name, form)                                  \
    HOOK int name(const char *path, const char *first, ...)    \
    {                                                          \
        va_list rest;                                          \
        va_start(rest, first);                                 \
        const int result = exec_list(form, path, first, rest); \
        va_end(rest);                                          \
        return result;                                         \
    }

LIST_HOOK(execl, LIST_PLAIN)
LIST_HOOK(execlp, LIST_SEARCHES_PATH)
LIST_HOOK(execle, LIST_ENDS_WITH_ENVIRONMENT)

#define SPAWN_HOOK(hook, name, searches)                                                     \
    HOOK spawn_function hook;                                                                \
    HOOK int hook(pid_t *child, const char *path, const posix_spawn_file_actions_t *actions, \
                  const posix_spawnattr_t *attributes, char *const arguments[],              \
                  char *const environment[])                                                 \
    {                                                                                        \
        const struct launch launch = {call_posix_spawn, searches,  AT_FDCWD, path,           \
                                      arguments,        0,         child,    actions,        \
                                      attributes,       REAL(name)};                         \
        return start(&launch, environment);                                                  \
    }

// NOLINTBEGIN(readability-non-const-parameter,readability-redundant-declaration): `child` is
// written
SPAWN_HOOK(posix_spawn, posix_spawn, false)
SPAWN_HOOK(posix_spawnp, posix_spawnp, true)
SPAWN_HOOK(hook_pidfd_spawn, pidfd_spawn, false)
SPAWN_HOOK(hook_pidfd_spawnp, pidfd_spawnp, true)
HOOK_VERSION(pidfd_spawn, 39);
HOOK_VERSION(pidfd_spawnp, 39);
// NOLINTEND(readability-non-const-parameter,readability-redundant-declaration)

/* system and popen pass on `environ` without coming through a hook. Where that will not do, it
 * is replaced for the length of the call, but only while no other thread could notice. */

struct shell_call {
    const char *command;
    const char *mode; /* NULL for system. */
    FILE **stream;
};

static void restore_environment(void *own)
{
    environ = own;
}

static int run_shell(const struct shell_call *call)
{
    if (!call->mode)
        return REAL(system)(call->command);
    *call->stream = REAL(popen)(call->command, call->mode);
    return 0;
}

static int call_shell(char *const *environment, const void *context)
{
    if (environment == environ)
        return run_shell(context);
    /* glibc runs it on cancellation and, unlike pthread_cleanup_push's, on a longjmp past it. */
    struct _pthread_cleanup_buffer cleanup;
    char **const own = environ;
    const bool has_cleanup = real_functions._pthread_cleanup_push;
    if (has_cleanup)
        real_functions._pthread_cleanup_push(&cleanup, restore_environment, own);
    environ = (char **)environment;
    const int status = run_shell(context);
    environ = own;
    if (has_cleanup)
        real_functions._pthread_cleanup_pop(&cleanup, false);
    return status;
}

static int start_shell(const struct shell_call *call)
{
    const struct launch shell = {.directory = AT_FDCWD, .path = "/bin/sh"};
    const enum executable_kind kind = inspect(&shell);
    const char *const is_single =
        probe.has_had_threads
            ? NULL
            : lookup_from(_r_debug.r_map, "__libc_single_threaded", LOOKUP_DEFAULT_VERSION);
    if (is_single ? *is_single : !probe.has_had_threads && probe.is_in_front)
        return environment_pass(environ, kind, call_shell, call);

    if (environment_must_lack_probe(kind))
        environment_withdraw_probe();
    else if (kind == EXECUTABLE_DYNAMIC && !environment_needs_nothing(environ))
        message_send(&probe.settings, MESSAGE_UNPROBED, EXECUTABLE_BARE_SHELL, shell.path, -1);
    return run_shell(call);
}

HOOK int system(const char *command)
{
    return probe.in_tree ? start_shell(&(struct shell_call){.command = command})
                         : REAL(system)(command);
}

HOOK FILE *popen(const char *command, const char *mode)
{
    FILE *stream = NULL;
    if (!probe.in_tree || !mode)
        return REAL(popen)(command, mode);
    start_shell(&(struct shell_call){command, mode, &stream});
    return stream;
}
