#include "launch/supervisor.h"

#include "agent/detach.h"
#include "base/clock.h"
#include "base/environment.h"
#include "launch/preload.h"
#include "launch/terminal.h"
#include "proc/procfs.h"
#include "protocol/message.h"
#include "sys/executable.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    FIRST_LOOK_MS = 5,
    SLOWEST_LOOK_MS = 500,
    AGENT_LOOK_MS = 250,
    WATCH_PATIENCE_MS = 2000,
    BUSY_STANDBY_MS = 50,
    IDLE_STANDBY_MS = 1000
};

/* What the command must inherit, though we change it for ourselves. */
struct inherited {
    sigset_t mask;
    struct sigaction on_child;
};

void supervisor_reserve_streams(void)
{
    for (int fd = 0; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0)
            (void)!open("/dev/null", O_RDWR | O_CLOEXEC);
}

int supervisor_find_command(const char *name, char path[PATH_MAX], struct wick_error *err)
{
    struct stat status;
    if (*name && executable_search(name, getenv("PATH"), path, PATH_MAX))
        return WICK_OK;

    const bool exists = stat(name, &status) == 0;
    if (!strchr(name, '/') && exists && S_ISREG(status.st_mode))
        return wick_fail(err, WICK_ERR_NOT_FOUND,
                         "%s: no such command on PATH; to run the file here, write ./%s", name,
                         name);
    if (!strchr(name, '/'))
        return wick_fail(err, WICK_ERR_NOT_FOUND,
                         "%s: no such command on PATH; check its spelling, or give its path", name);
    if (!exists)
        return wick_fail(err, WICK_ERR_NOT_FOUND, "%s: no such command (%s); check its path", name,
                         strerror(errno));
    return wick_fail(err, WICK_ERR_ARGUMENT, "%s %s", name,
                     S_ISREG(status.st_mode) ? "is not executable; allow it with chmod +x"
                                             : "is not a program; give the path of one");
}

/* systemd addresses sockets and its watchdog to the process that it started. */
static void readdress(const char *variable)
{
    char pid[16];
    const char *value = getenv(variable);
    snprintf(pid, sizeof pid, "%d", getppid());
    if (value && strcmp(value, pid) == 0) {
        snprintf(pid, sizeof pid, "%d", getpid());
        setenv(variable, pid, 1);
    }
}

/* Waits until the agent has closed the connection, and so is watching. */
static void ask_to_be_watched(const struct settings *settings, enum executable_kind kind,
                              const char *path)
{
    struct sockaddr_un address;
    const socklen_t length = message_address(settings->socket_id, &address);
    struct message_header header = {settings->token, MESSAGE_UNPROBED, kind};
    struct iovec parts[] = {{&header, sizeof header}, {(char *)path, strlen(path)}};
    const int fd = message_socket();
    if (connect(fd, (struct sockaddr *)&address, length) == 0 &&
        message_write(fd, parts, 2, -1, -1) == 0)
        poll(&(struct pollfd){fd, POLLIN, 0}, 1, WATCH_PATIENCE_MS);
    close(fd);
}

static _Noreturn void become_command(char *const *command, const char *library,
                                     const struct plan *plan, const struct inherited *inherited,
                                     int failure_pipe)
{
    char path[PATH_MAX];
    environment_restore();
    const enum executable_kind kind =
        executable_search(command[0], getenv("PATH"), path, sizeof path)
            ? executable_inspect(AT_FDCWD, path)
            : EXECUTABLE_MISSING;
    if (kind != EXECUTABLE_FOREIGN)
        preload_export(library, &plan->settings);
    if (kind == EXECUTABLE_FOREIGN || kind == EXECUTABLE_STATIC ||
        (kind == EXECUTABLE_DYNAMIC && plan_watches_all(plan)))
        ask_to_be_watched(&plan->settings, kind, path);
    readdress("LISTEN_PID");
    readdress("WATCHDOG_PID");
    sigaction(SIGCHLD, &inherited->on_child, NULL);
    sigprocmask(SIG_SETMASK, &inherited->mask, NULL);
    execvp(command[0], command);
    const int error = errno;
    (void)!write(failure_pipe, &error, sizeof error);
    _exit(EXIT_CANNOT_RUN);
}

/* Returns 0, or the errno of the failure. */
static int start_command(struct supervisor *supervisor, char *const *command, const char *library,
                         const struct inherited *inherited)
{
    int failure_pipe[2];
    if (pipe2(failure_pipe, O_CLOEXEC) != 0)
        return errno;
    supervisor->command = fork();
    if (supervisor->command == 0)
        become_command(command, library, supervisor->plan, inherited, failure_pipe[1]);

    int error = supervisor->command < 0 ? errno : 0;
    close(failure_pipe[1]);
    (void)!read(failure_pipe[0], &error, sizeof error);
    close(failure_pipe[0]);
    return error;
}

int supervisor_start(struct supervisor *supervisor, struct plan *plan, struct directory *directory,
                     char *const *command, struct wick_error *err)
{
    char library[PATH_MAX];
    *supervisor = (struct supervisor){.plan = plan, .directory = directory};
    int status = preload_find(library, err);
    if (status != WICK_OK)
        return status;

    struct inherited inherited;
    sigset_t all;
    sigfillset(&all);
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &inherited.on_child);
    supervisor->signals = signalfd(-1, &all, SFD_CLOEXEC);
    if (supervisor->signals < 0)
        return wick_fail_errno(err, "cannot receive signals");
    struct standby *const standby = &supervisor->standby;
    status = standby_open(standby, &plan->settings, true, err)
                 ?: agent_start(plan, directory, standby, &supervisor->agent,
                                &supervisor->agent_pid, err);
    if (status != WICK_OK)
        return status;

    supervisor->observer = observer_start(command);

    sigprocmask(SIG_SETMASK, &all, &inherited.mask);
    const int error = start_command(supervisor, command, library, &inherited);
    if (error != 0) {
        supervisor->exec_failed = true;
        kill((pid_t)plan->settings.agent_pid, SIGKILL); /* It has nothing to write. */
        return wick_fail(err, WICK_ERR_ARGUMENT, "cannot run %s: %s%s", command[0], strerror(error),
                         error == ENOENT ? "; install the interpreter or loader that it names"
                                         : "");
    }

    standby->state->command = supervisor->command;
    supervisor->deadline.at_ns =
        plan->duration_ns ? clock_ns(CLOCK_MONOTONIC) + plan->duration_ns : 0;
    supervisor->leads_terminal_job = terminal_job_is_ours();

    /* A pipe that the command closes must really close. */
    const int keep[] = {STDERR_FILENO,       supervisor->agent, supervisor->observer.link,
                        supervisor->signals, standby->hellos,   standby->requests,
                        standby->sender,     standby->receiver, directory->fd};
    close_descriptors(keep, ARRAY_COUNT(keep));
    return WICK_OK;
}

static void pass_on(const struct supervisor *supervisor, const struct signalfd_siginfo *info)
{
    const int number = (int)info->ssi_signo;
    const pid_t sender = (pid_t)info->ssi_pid;
    const bool by_process = info->ssi_code == SI_USER || info->ssi_code == SI_QUEUE;

    if (by_process && (sender == getpid() || (sender && sender == supervisor->observer.pid)))
        return;
    const bool to_group = observer_saw_group_signal(&supervisor->observer, info);
    if (to_group && getpgid(supervisor->command) == getpgrp())
        return;
    if (to_group && terminal_command_took_lead(supervisor->command)) {
        kill(-supervisor->command, number);
        return;
    }

    /* What the command tells its parent is meant for ours. */
    const pid_t target =
        by_process && sender == supervisor->command ? getppid() : supervisor->command;
    if (target > 0 && info->ssi_code == SI_QUEUE)
        sigqueue(target, number, (union sigval){.sival_ptr = (void *)info->ssi_ptr});
    else if (target > 0)
        kill(target, number);
}

/* Takes a signal's default action, whatever we inherited. */
static void suffer(int number)
{
    sigset_t just_this;
    sigemptyset(&just_this);
    sigaddset(&just_this, number);
    signal(number, SIG_DFL);
    kill(getpid(), number);
    sigprocmask(SIG_UNBLOCK, &just_this, NULL);
    sigprocmask(SIG_BLOCK, &just_this, NULL);
}

static int64_t timeval_ns(struct timeval time)
{
    return time.tv_sec * NS_PER_SECOND + time.tv_usec * 1000;
}

/* Returns whether the command has ended. As PID 1 we also inherit orphans. */
static bool reap(struct supervisor *supervisor)
{
    struct rusage usage;
    int status;
    for (pid_t child; (child = wait4(-1, &status, WNOHANG | WUNTRACED, &usage)) > 0;) {
        if (child != supervisor->command)
            continue;
        if (!WIFSTOPPED(status)) {
            supervisor->status = status;
            supervisor->usage =
                (struct usage){timeval_ns(usage.ru_utime), timeval_ns(usage.ru_stime),
                               usage.ru_minflt + usage.ru_majflt};
            return true;
        }
        if ((WSTOPSIG(status) == SIGTTIN || WSTOPSIG(status) == SIGTTOU) &&
            terminal_hand_over(child))
            continue;
        observer_watch_stopped(&supervisor->observer, child);
        suffer(WSTOPSIG(status));
        observer_watch_stopped(&supervisor->observer, 0);
    }
    return false;
}

/* A full pipe must not hold up the command's signals. */
static void show_if_possible(void (*show)(const char *line), const char *line)
{
    struct pollfd output = {.fd = STDERR_FILENO, .events = POLLOUT};
    if (poll(&output, 1, 0) > 0 && output.revents == POLLOUT)
        show(line);
}

/* Returns whether there is an agent again. The new one says so itself, in its log too. */
static bool replace_agent(struct supervisor *supervisor, void (*show)(const char *line))
{
    struct standby *const standby = &supervisor->standby;
    int64_t *const oldest_ns =
        &supervisor->restarted_ns[standby->state->n_restarts++ % SUPERVISOR_MAX_RESTARTS];
    const int64_t now_ns = clock_ns(CLOCK_MONOTONIC);
    struct wick_error err = {WICK_ERR_LIMIT, "it keeps ending"};
    int link;
    standby_receive(standby, &supervisor->plan->settings);
    if ((*oldest_ns == 0 || now_ns - *oldest_ns > 60 * NS_PER_SECOND) &&
        agent_start(supervisor->plan, supervisor->directory, standby, &link, &supervisor->agent_pid,
                    &err) == WICK_OK) {
        close(supervisor->agent);
        supervisor->agent = link;
        *oldest_ns = now_ns;
        return true;
    }
    error_prefix(&err,
                 "the agent was killed and is not replaced, so the command goes on unprofiled");
    show_if_possible(show, err.message);
    return false;
}

/* Passes on a line of the agent's log. Returns false if what comes next is for the summary. */
static bool hear_agent(struct supervisor *supervisor, void (*show)(const char *line))
{
    struct agent_report report;
    if (recv(supervisor->agent, &report, sizeof report, MSG_PEEK) != sizeof report)
        return replace_agent(supervisor, show);
    if (report.news != AGENT_LOGGED)
        return false;
    recv(supervisor->agent, &report, sizeof report, 0);
    show_if_possible(show, report.text);
    return true;
}

/* Nothing announces that the command has changed its group, and it is a child of the command that
 * may be stopped for want of the terminal, so we look. What the agent sends to its standby is not
 * worth being woken for. */
static void wait_for_signal(struct supervisor *supervisor, void (*show)(const char *line))
{
    struct standby *const standby = &supervisor->standby;
    for (int look_ms = FIRST_LOOK_MS;; look_ms *= look_ms < SLOWEST_LOOK_MS ? 2 : 1) {
        const bool has_agent = standby->receiver >= 0;
        struct pollfd waiting[] = {{.fd = supervisor->signals, .events = POLLIN},
                                   {.fd = has_agent ? supervisor->agent : -1, .events = POLLIN}};
        int wait_ms = !has_agent                                              ? -1
                      : standby_receive(standby, &supervisor->plan->settings) ? BUSY_STANDBY_MS
                                                                              : IDLE_STANDBY_MS;
        if (supervisor->leads_terminal_job) {
            terminal_hand_over(supervisor->command);
            wait_ms = wait_ms < 0 || look_ms < wait_ms ? look_ms : wait_ms;
        }
        wait_ms = deadline_poll(&supervisor->deadline, supervisor->command, wait_ms);
        if (poll(waiting, ARRAY_COUNT(waiting), wait_ms) < 0 || waiting[0].revents)
            return;
        if (waiting[1].revents && !hear_agent(supervisor, show))
            standby_close(standby);
    }
}

void supervisor_wait(struct supervisor *supervisor, void (*show)(const char *line))
{
    for (;;) {
        struct signalfd_siginfo info;
        wait_for_signal(supervisor, show);
        if (read(supervisor->signals, &info, sizeof info) != sizeof info)
            continue;
        if (info.ssi_signo != SIGCHLD)
            pass_on(supervisor, &info);
        else if (reap(supervisor))
            break;
    }
    deadline_end_descendants(&supervisor->deadline);
    if (supervisor->deadline.has_passed && WIFSIGNALED(supervisor->status) &&
        WTERMSIG(supervisor->status) == SIGTERM)
        supervisor->status = 0; /* As the user has asked. */
    standby_close(&supervisor->standby);
    close(supervisor->observer.link);
    terminal_take_back(supervisor->command);

    /* When PID 1 exits, the kernel kills the rest. */
    const struct agent_request request = {supervisor->usage.user_ns + supervisor->usage.system_ns,
                                          getpid() == 1};
    send(supervisor->agent, &request, sizeof request, MSG_NOSIGNAL);
}

int supervisor_attach(struct supervisor *supervisor, struct plan *plan, struct directory *directory,
                      struct wick_error *err)
{
    *supervisor = (struct supervisor){.plan = plan, .directory = directory, .signals = -1};
    const int status = standby_open(&supervisor->standby, &plan->settings, false, err)
                           ?: agent_start(plan, directory, &supervisor->standby, &supervisor->agent,
                                          &supervisor->agent_pid, err);
    standby_close(&supervisor->standby);
    return status;
}

void supervisor_wait_attached(struct supervisor *supervisor, void (*show)(const char *line))
{
    sigset_t stops;
    sigemptyset(&stops);
    sigaddset(&stops, SIGINT);
    sigaddset(&stops, SIGTERM);
    sigprocmask(SIG_BLOCK, &stops, NULL);
    supervisor->signals = signalfd(-1, &stops, SFD_CLOEXEC);
    struct pollfd waiting[] = {{supervisor->signals, POLLIN, 0}, {supervisor->agent, POLLIN, 0}};
    struct agent_report report;
    while (TEMP_FAILURE_RETRY(poll(waiting, ARRAY_COUNT(waiting), -1)) > 0 && !waiting[0].revents &&
           recv(supervisor->agent, &report, sizeof report, MSG_PEEK) == sizeof report &&
           report.news == AGENT_LOGGED) {
        recv(supervisor->agent, &report, sizeof report, 0);
        show_if_possible(show, report.text);
    }
    send(supervisor->agent, &(struct agent_request){0}, sizeof(struct agent_request), MSG_NOSIGNAL);
}

enum report_result supervisor_next_report(const struct supervisor *supervisor, int timeout_ms,
                                          struct agent_report *report)
{
    struct pollfd waiting[] = {{.fd = supervisor->agent, .events = POLLIN},
                               {.fd = supervisor->signals, .events = POLLIN}};
    struct signalfd_siginfo info;

    /* Signals that came before a long wait began were meant for the command. */
    while (poll(&waiting[1], 1, 0) > 0 && read(supervisor->signals, &info, sizeof info) > 0)
        continue;
    for (int64_t waited_ms = 0;;) {
        if (poll(waiting, timeout_ms < 0 ? 2 : 1, AGENT_LOOK_MS) == 0) {
            waited_ms += AGENT_LOOK_MS;
            if (procfs_state(supervisor->agent_pid) == 'T')
                return REPORT_STOPPED;
            if (timeout_ms >= 0 && waited_ms >= timeout_ms)
                return REPORT_LATE;
        }
        if (waiting[0].revents) {
            ssize_t size = recv(supervisor->agent, report, sizeof *report, 0);
            /* An agent that ended without reading our request may still have left reports. */
            if (size < 0 && errno == ECONNRESET)
                size = recv(supervisor->agent, report, sizeof *report, 0);
            return size == sizeof *report ? REPORT_RECEIVED : REPORT_END;
        }
        if (waiting[1].revents && read(supervisor->signals, &info, sizeof info) > 0 &&
            (info.ssi_signo == SIGINT || info.ssi_signo == SIGTERM))
            return REPORT_INTERRUPTED;
    }
}

int supervisor_finish(const struct supervisor *supervisor)
{
    if (!WIFSIGNALED(supervisor->status))
        return WEXITSTATUS(supervisor->status);
    prctl(PR_SET_DUMPABLE, 0); /* Our core would overwrite the command's. */
    suffer(WTERMSIG(supervisor->status));
    return 128 + WTERMSIG(supervisor->status); /* PID 1 cannot kill itself. */
}
