#include "probe/client/spawn.h"

#include "probe/client/failure.h"
#include "probe/client/helper_process.h"
#include "probe/probe.h"
#include "probe/process/environment.h"
#include "probe/real.h"
#include "probe/stack/modules.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define COMMAND_VARIABLE "WICK_COMMAND"
#define MESSAGE_PREFIX "wick: "

enum { OWN_WORDS = 16, NUMBER_BYTES = 24, PATIENCE_S = 10, EXIT_USAGE = 2 };

struct job {
    const char *words[SPAWN_MAX_ARGUMENTS + OWN_WORDS];
    char hz[NUMBER_BYTES], pid[NUMBER_BYTES];
    const char *override, *search_path; /* Either may be NULL. */

    char command[PATH_MAX]; /* Empty if none was found. */
    bool is_preloaded;
    long error;        /* The -errno of what kept the command from running. */
    int status;        /* From wait. */
    char output[4096]; /* The settings, or else what is wrong. */

    const char *environment[];
};

static const char *decimal(char out[NUMBER_BYTES], long number)
{
    char *at = out + NUMBER_BYTES - 1;
    *at = '\0';
    for (unsigned long rest = number < 0 ? -(unsigned long)number : (unsigned long)number;
         rest > 0 || !*at; rest /= 10)
        *--at = (char)('0' + rest % 10);
    if (number < 0)
        *--at = '-';
    return at;
}

static bool try_command(struct job *job, const char *folder, size_t length, const char *rest)
{
    if (length + strlen(rest) < sizeof job->command) {
        memcpy(mempcpy(job->command, folder, length), rest, strlen(rest) + 1);
        if (raw_syscall(SYS_faccessat, AT_FDCWD, job->command, X_OK) == 0)
            return true;
    }
    job->command[0] = '\0';
    return false;
}

/* With links followed, since the library may be linked into a system folder from its own. */
static bool find_beside_library(struct job *job)
{
    char path[PATH_MAX];
    char link[sizeof "/proc/self/fd/" + NUMBER_BYTES] = "/proc/self/fd/";
    char number[NUMBER_BYTES];
    const long fd = raw_syscall(SYS_openat, AT_FDCWD, modules_probe_path(), O_PATH | O_CLOEXEC);
    const char *digits = decimal(number, fd);
    memcpy(link + strlen(link), digits, strlen(digits) + 1);
    const long resolved = raw_syscall(SYS_readlinkat, AT_FDCWD, link, path, sizeof path);

    const char *library = resolved > 0 ? path : modules_probe_path();
    size_t length = resolved > 0 ? (size_t)resolved : strlen(library);
    while (length > 0 && library[length - 1] != '/')
        length--;
    const char *const installed = WICK_BIN_FROM_LIB "wick";
    const char *const places[] = {installed, "../bin/wick", "../../bin/wick"};
    for (size_t i = 0; length > 0 && i < sizeof places / sizeof *places; i++)
        if (try_command(job, library, length, places[i]))
            return true;
    return false;
}

static bool find_command(struct job *job)
{
    if (job->override && *job->override) {
        const size_t length = strlen(job->override);
        return try_command(job, job->override, length - (job->override[length - 1] == '\r'), "");
    }
    if (find_beside_library(job))
        return true;
    for (const char *folder = job->search_path; folder;) {
        const char *end = strchr(folder, ':');
        if (*folder == '/' &&
            try_command(job, folder, end ? (size_t)(end - folder) : strlen(folder), "/wick"))
            return true;
        folder = end ? end + 1 : NULL;
    }
    return false;
}

static void become_command(void *context)
{
    struct job *const job = context;
    job->error = raw_syscall(SYS_execve, job->command, job->words, job->environment);
}

/* Returns false if the command took too long. */
static bool read_output(struct job *job)
{
    for (size_t used = 0; used + 1 < sizeof job->output;) {
        struct pollfd readable = {.fd = STDIN_FILENO, .events = POLLIN};
        if (raw_syscall(SYS_ppoll, &readable, 1, &(struct timespec){.tv_sec = PATIENCE_S}) == 0)
            return false;
        const long size =
            raw_syscall(SYS_read, STDIN_FILENO, job->output + used, sizeof job->output - 1 - used);
        if (size <= 0)
            break;
        used += (size_t)size;
    }
    return true;
}

/* In the helper. With no other descriptor open, the pipe's ends are 0 and 1. */
static void run_command(void *context)
{
    struct job *const job = context;
    if (raw_syscall(SYS_close_range, 0, ~0U, 0) != 0)
        for (int fd = 0; fd <= STDERR_FILENO; fd++) /* `wick agent` closes the others. */
            raw_syscall(SYS_close, fd);
    const uint64_t default_action[4] = {0};
    raw_syscall(SYS_rt_sigaction, SIGCHLD, default_action, NULL, sizeof(uint64_t));

    int ends[2];
    job->error = raw_syscall(SYS_pipe2, ends, 0);
    raw_syscall(SYS_dup3, STDOUT_FILENO, STDERR_FILENO, 0);
    if (job->error != 0 || !find_command(job))
        return;
    const long child = helper_process_vfork(become_command, job);
    if (child < 0) {
        job->error = child;
        return;
    }
    raw_syscall(SYS_close, STDOUT_FILENO);
    raw_syscall(SYS_close, STDERR_FILENO);
    if (!read_output(job)) {
        job->error = -ETIMEDOUT;
        raw_syscall(SYS_kill, child, SIGKILL);
    }
    raw_syscall(SYS_close, STDIN_FILENO);
    raw_syscall(SYS_wait4, child, &job->status, 0, NULL);
}

/* Returns false if there are too many. */
static bool set_words(struct job *job, const struct wick_options *options, const char *program)
{
    const char *fields[][2] = {{"--output", options->output},
                               {"--profiles", options->profiles},
                               {"--hz", options->hz ? decimal(job->hz, options->hz) : NULL}};
    const char **word = job->words;
    *word++ = "wick";
    *word++ = "agent";
    for (size_t i = 0; i < sizeof fields / sizeof *fields; i++)
        if (fields[i][1])
            word = mempcpy(word, fields[i], sizeof fields[i]);
    for (size_t i = 0; options->arguments && options->arguments[i]; i++) {
        if (i == SPAWN_MAX_ARGUMENTS)
            return false;
        *word++ = options->arguments[i];
    }
    *word++ = "--";
    *word++ = decimal(job->pid, probe.pid);
    *word = program;
    return true;
}

static void set_environment(struct job *job, char *const *environment, size_t count)
{
    const char **variable = job->environment;
    for (size_t i = 0; i < count; i++)
        if (!environment_carries_probe(environment[i]))
            *variable++ = environment[i];
    if (job->is_preloaded)
        *variable = SETTINGS_PRELOADED_VARIABLE "=1";
    job->override = environment_value(environment, COMMAND_VARIABLE);
    job->search_path = environment_value(environment, "PATH");
}

/* Cuts the output into lines, and gives the first that holds the settings or wick's own message.
 * The loader may have spoken first. */
static const char *take_answer(struct job *job, struct settings *settings,
                               struct wick_error *warning)
{
    for (char *line = job->output, *end; (end = strchr(line, '\n')); line = end + 1) {
        *end = '\0';
        if (job->status == 0 && settings_parse(line, settings))
            return NULL;
        if (strncmp(line, MESSAGE_PREFIX, strlen(MESSAGE_PREFIX)) != 0)
            continue;
        if (job->status != 0)
            return line + strlen(MESSAGE_PREFIX);
        probe_fail(warning, WICK_OK, line + strlen(MESSAGE_PREFIX));
    }
    return job->status != 0 && job->output[0]
               ? job->output
               : "the wick command gave no settings; install the one that came with libwick.so";
}

static int judge(struct job *job, struct settings *settings, struct wick_error *err)
{
    if (job->error != 0)
        return probe_fail_because(err, WICK_ERR_SYSTEM, "cannot run the wick command: ",
                                  real_error_text((int)-job->error));
    if (!job->command[0] && job->override && *job->override)
        return probe_fail_because(err, WICK_ERR_NOT_FOUND,
                                  COMMAND_VARIABLE " names no executable file: ", job->override);
    if (!job->command[0])
        return probe_fail_because(err, WICK_ERR_NOT_FOUND,
                                  "cannot find the wick command: set " COMMAND_VARIABLE
                                  ", or put it on PATH or in the bin folder beside that of ",
                                  modules_probe_path());
    const char *failure = take_answer(job, settings, job->is_preloaded ? err : NULL);
    if (!failure)
        return WICK_OK;
    const bool is_usage = WIFEXITED(job->status) && WEXITSTATUS(job->status) == EXIT_USAGE;
    return probe_fail(err, is_usage ? WICK_ERR_ARGUMENT : WICK_ERR_SYSTEM, failure);
}

/* The helper would be the first process there, and its end would be the namespace's. */
static bool has_unshared_pids(void)
{
    char own[64] = "";
    char children[64] = "";
    raw_syscall(SYS_readlinkat, AT_FDCWD, "/proc/thread-self/ns/pid", own, sizeof own);
    raw_syscall(SYS_readlinkat, AT_FDCWD, "/proc/thread-self/ns/pid_for_children", children,
                sizeof children);
    return memcmp(own, children, sizeof own) != 0;
}

int spawn_agent(const struct wick_options *options, char *const *environment, const char *program,
                struct settings *settings, struct wick_error *err)
{
    const bool is_preloaded = !options;
    static const struct wick_options defaults;
    options = options ?: &defaults;
    if (getauxval(AT_SECURE)) {
        environment = NULL;
        if (!options->output || options->output[0] != '/')
            return probe_fail(err, WICK_ERR_ARGUMENT,
                              "a setuid, setgid or capable program must give an absolute `output`, "
                              "since its user chooses the working directory");
    }
    if (has_unshared_pids())
        return probe_fail(err, WICK_ERR_SYSTEM,
                          "the agent would land in a new pid namespace; call wick_start before "
                          "unshare or setns");

    const size_t count = environment_count(environment);
    const size_t size = sizeof(struct job) + (count + 2) * sizeof(char *);
    const long mapped = raw_syscall(SYS_mmap, NULL, size, PROT_READ | PROT_WRITE,
                                    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (raw_failed(mapped))
        return probe_fail(err, WICK_ERR_MEMORY, "out of memory");
    struct job *const job = (struct job *)mapped;
    int status;
    if (set_words(job, options, program)) {
        job->is_preloaded = is_preloaded;
        set_environment(job, environment, count);
        const int error = helper_process_run(run_command, job);
        job->error = error ?: job->error;
        status = judge(job, settings, err);
    } else {
        status = probe_fail(err, WICK_ERR_LIMIT, "`arguments` holds more than 1024 words");
    }
    raw_syscall(SYS_munmap, mapped, size);
    return status;
}

static void write_line(void *parts)
{
    raw_syscall(SYS_writev, STDERR_FILENO, parts, 4);
}

void spawn_complaint(const char *consequence, const struct wick_error *err)
{
    struct iovec parts[] = {{(char *)MESSAGE_PREFIX, strlen(MESSAGE_PREFIX)},
                            {(char *)consequence, strlen(consequence)},
                            {(char *)err->message, strlen(err->message)},
                            {(char *)"\n", 1}};
    if (!(probe.settings.forbidden & CALLS_TO_START_AGENT) && !has_unshared_pids())
        helper_process_run(write_line, parts);
}
