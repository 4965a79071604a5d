#include "agent/agent.h"

#include "agent/control/requests.h"
#include "agent/control/socket.h"
#include "agent/detach.h"
#include "agent/process_tree.h"
#include "agent/record/recording.h"
#include "agent/record/triggers.h"
#include "base/clock.h"
#include "collect/demand.h"
#include "store/log.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <unistd.h>

#define MIN_DRAIN_INTERVAL_NS (2 * NS_PER_MS)
#define MAX_DRAIN_INTERVAL_NS (100 * NS_PER_MS)
/* While nothing is sampled, the rings get only the names of libraries. */
#define IDLE_DRAIN_INTERVAL_NS NS_PER_SECOND
/* How long others may outlive the command before they count as daemons. */
#define LINGER_NS (300 * NS_PER_MS)
/* A service manager sends SIGTERM to the agent and the command alike. The command's shutdown is
 * profiled for this long, which ends before systemd resorts to SIGKILL. */
#define SHUTDOWN_NS (60 * NS_PER_SECOND)
#define NEVER INT64_MAX

enum { START_PATIENCE_S = 30 };

struct agent {
    const struct plan *plan;
    const struct directory *directory;
    struct loop loop;
    struct collector *collector;
    struct tree tree;
    struct recording recording;
    struct parts parts;
    struct watch link;
    pthread_mutex_t link_lock; /* The log reports from any thread. */
    struct watch signals;
    struct watch starter_exit; /* A pidfd, where a probe started the agent and one could be had. */
    int stop_connection;       /* On which the starter waits for the profiles, or -1. */
    struct wick_error failure; /* The first in writing them. */

    bool command_ended;
    size_t n_outliving; /* Processes still running when the agent had to finish. */
    struct agent_request request;
    int64_t answer_by_ns; /* When to tell the starter that profiling goes on. */
    int64_t finish_by_ns;
    int64_t drain_interval_ns;
    int64_t next_drain_ns;
};

static void report(struct agent *agent, enum agent_news news, int64_t number, const char *text)
{
    struct agent_report message = {.news = news, .number = number};
    snprintf(message.text, sizeof message.text, "%s", text);
    pthread_mutex_lock(&agent->link_lock);
    if (agent->link.fd >= 0)
        send(agent->link.fd, &message, sizeof message, MSG_NOSIGNAL | MSG_DONTWAIT);
    pthread_mutex_unlock(&agent->link_lock);
}

static void relay_log(const char *line, void *agent)
{
    report(agent, AGENT_LOGGED, 0, line);
}

static void close_link(struct agent *agent)
{
    pthread_mutex_lock(&agent->link_lock);
    loop_remove(&agent->loop, &agent->link);
    pthread_mutex_unlock(&agent->link_lock);
}

static void read_request(void *context)
{
    struct agent *const agent = context;
    struct agent_request request;
    agent->command_ended = true;
    if (recv(agent->link.fd, &request, sizeof request, MSG_DONTWAIT) != sizeof request) {
        close_link(agent);
        return;
    }
    agent->request = request;
    const bool ends_now = request.wants_profile_now || agent->finish_by_ns != NEVER;
    *(ends_now ? &agent->finish_by_ns : &agent->answer_by_ns) =
        clock_ns(CLOCK_MONOTONIC) + LINGER_NS;
}

static void read_signal(void *context)
{
    struct agent *const agent = context;
    struct signalfd_siginfo info;
    if (read(agent->signals.fd, &info, sizeof info) > 0 && agent->finish_by_ns == NEVER)
        agent->finish_by_ns =
            clock_ns(CLOCK_MONOTONIC) + (agent->command_ended ? LINGER_NS : SHUTDOWN_NS);
}

static void note_death(pid_t pid, void *context)
{
    struct agent *const agent = context;
    recording_note_death(pid, &agent->recording);
}

static void note_starter_exit(void *context)
{
    struct agent *const agent = context;
    agent->command_ended = true;
    loop_remove(&agent->loop, &agent->starter_exit);
}

/* What another process has recorded is written with the rest of the tree. */
static void note_stop(pid_t pid, int connection, void *context)
{
    struct agent *const agent = context;
    if ((uint64_t)pid != agent->plan->settings.starter_pid || agent->stop_connection >= 0) {
        requests_answer(connection, NULL);
        return;
    }
    agent->stop_connection = connection;
    note_starter_exit(agent);
}

static void watch_starter(struct agent *agent, pid_t pid)
{
    close_link(agent);
    agent->starter_exit.fd = (int)syscall(SYS_pidfd_open, pid, 0);
    loop_add(&agent->loop, &agent->starter_exit);
}

static void poll_starter(struct agent *agent)
{
    const pid_t pid = (pid_t)agent->plan->settings.starter_pid;
    if (pid != 0 && !agent->command_ended && agent->starter_exit.fd < 0)
        agent->command_ended = kill(pid, 0) != 0 && errno == ESRCH;
}

/* Looks more often while some ring fills quickly. */
static void drain(struct agent *agent, int64_t now)
{
    const double fullest = collector_drain(agent->collector);
    tree_poll(&agent->tree);
    poll_starter(agent);
    int64_t interval = agent->drain_interval_ns;
    if (fullest > 0.25)
        interval /= 4;
    else if (fullest < 0.1)
        interval *= 2;
    if (interval < MIN_DRAIN_INTERVAL_NS)
        interval = MIN_DRAIN_INTERVAL_NS;
    if (interval > MAX_DRAIN_INTERVAL_NS)
        interval = MAX_DRAIN_INTERVAL_NS;
    agent->drain_interval_ns = interval;
    agent->next_drain_ns = now + interval;
}

static void report_file(void *context, bool was_written, int place, const char *text)
{
    struct agent *const agent = context;
    if (!was_written && agent->failure.code == WICK_OK)
        error_set(&agent->failure, WICK_ERR_SYSTEM, "%s", text);
    report(agent, was_written ? AGENT_WROTE : AGENT_FAILED, place, text);
}

static void write_profiles(struct agent *agent)
{
    report(agent, AGENT_WRITING, 0, "");
    recording_write(&agent->recording, &(struct recording_window){
                                           .reason = schedule_trigger_reason(agent->parts.schedule),
                                           .is_last = true,
                                           .kernel_cpu_ns = agent->request.kernel_cpu_ns,
                                           .n_outliving = agent->n_outliving,
                                           .tell = report_file,
                                           .context = agent});
    if (agent->stop_connection >= 0)
        requests_answer(agent->stop_connection,
                        agent->failure.code == WICK_OK ? NULL : &agent->failure);
    agent->stop_connection = -1;
}

/* Has samples taken if any are wanted. Returns when to drain next: seldom, if there are no samples
 * and nothing else is awaited. */
static int64_t plan_drain(struct agent *agent)
{
    const bool is_sampling =
        demand_update(agent->collector, schedule_next_start(agent->parts.schedule));
    const bool is_idle = !is_sampling && !agent->recording.is_running && !agent->command_ended &&
                         agent->finish_by_ns == NEVER && agent->recording.last_heaps.count == 0;
    return agent->next_drain_ns + (is_idle ? IDLE_DRAIN_INTERVAL_NS - agent->drain_interval_ns : 0);
}

static void watch_tree(struct agent *agent)
{
    while (!agent->command_ended || !tree_has_ended(&agent->tree)) {
        if (agent->stop_connection >= 0) /* The starter's children go on. */
            write_profiles(agent);
        const int64_t next_drain_ns = plan_drain(agent);
        const int64_t next_look_ns = agent->collector->wall.next_look_ns;
        loop_wait(&agent->loop, next_look_ns < next_drain_ns ? next_look_ns : next_drain_ns);
        const int64_t now = clock_ns(CLOCK_MONOTONIC);
        const bool looks = now >= next_look_ns;
        /* Waking costs more than draining, so a look takes along a drain that is nearly due. */
        if (now >= agent->next_drain_ns - (looks ? agent->drain_interval_ns / 2 : 0))
            drain(agent, now);
        if (looks)
            wall_sampler_look(agent->collector);
        recording_poll(&agent->recording, now);
        if (now >= agent->finish_by_ns)
            return;
        if (now >= agent->answer_by_ns && agent->tree.members.count > 0) {
            report(agent, AGENT_CONTINUES, (int64_t)agent->tree.members.count, "");
            close_link(agent);
            agent->answer_by_ns = NEVER;
        }
    }
}

static bool set_up(struct agent *agent, int listener)
{
    /* It holds a descriptor for each process and each binary, and for threads while it can. */
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});

    sigset_t stops;
    sigemptyset(&stops);
    sigaddset(&stops, SIGTERM);
    sigaddset(&stops, SIGINT);
    agent->signals = (struct watch){signalfd(-1, &stops, SFD_CLOEXEC), read_signal, agent};

    agent->collector = collector_new(&agent->plan->settings, agent->plan->keeps_own_frames);
    if (!agent->collector || !loop_open(&agent->loop) || !loop_add(&agent->loop, &agent->signals) ||
        !loop_add(&agent->loop, &agent->link) ||
        !tree_open(&agent->tree, &agent->loop, agent->collector, listener))
        return false;
    agent->tree.on_death = note_death;
    agent->tree.on_stop = note_stop;
    agent->tree.context = agent;
    flock(openat(agent->directory->fd, ".", O_RDONLY | O_CLOEXEC), LOCK_SH | LOCK_NB);
    agent->parts = (struct parts){.plan = agent->plan,
                                  .directory = agent->directory,
                                  .loop = &agent->loop,
                                  .collector = agent->collector,
                                  .tree = &agent->tree,
                                  .recording = &agent->recording};
    return recording_open(&agent->recording, &agent->parts);
}

static int start_services(struct agent *agent, struct wick_error *err)
{
    struct parts *const parts = &agent->parts;
    parts->retention = retention_start(&agent->plan->retention, agent->directory);
    parts->schedule = schedule_start(parts);
    if (!parts->schedule || !watchdog_start(parts))
        return wick_fail_errno(err, "cannot start the schedule");
    return endpoint_start(parts, err) ?: control_start(parts, err) ?: delivery_open(&agent->plan->delivery, agent->directory, &parts->delivery, err);
}

static _Noreturn void run(struct plan *plan, const struct directory *directory, int listener,
                          int link)
{
    static struct agent agent;
    setsid();
    /* So that `pkill -f` for the command spares it. */
    detach_retitle("wick-agent", (char *[]){NULL});
    plan->settings.agent_pid = (uint64_t)getpid();
    agent = (struct agent){.plan = plan,
                           .directory = directory,
                           .link = {link, read_request, &agent},
                           .starter_exit = {-1, note_starter_exit, &agent},
                           .link_lock = PTHREAD_MUTEX_INITIALIZER,
                           .stop_connection = -1,
                           .answer_by_ns = NEVER,
                           .finish_by_ns = NEVER,
                           .drain_interval_ns = MIN_DRAIN_INTERVAL_NS};
    log_open(directory, relay_log, &agent);
    if (!set_up(&agent, listener))
        _exit(EXIT_FAILURE);
    struct wick_error err;
    if (start_services(&agent, &err) != WICK_OK) {
        report(&agent, AGENT_FAILED, 0, err.message);
        _exit(EXIT_FAILURE);
    }
    report(&agent, AGENT_STARTED, getpid(), "");
    if (plan->settings.starter_pid != 0)
        watch_starter(&agent, (pid_t)plan->settings.starter_pid);

    watch_tree(&agent);
    agent.n_outliving = agent.tree.members.count;
    tree_close(&agent.tree);
    control_finish();
    endpoint_finish();
    write_profiles(&agent);
    report(&agent, AGENT_FINISHING,
           agent.recording.is_divided ? (int64_t)agent.recording.n_windows : -1, "");
    delivery_finish(agent.parts.delivery);
    retention_finish(agent.parts.retention);
    log_flush();
    _exit(EXIT_SUCCESS);
}

int agent_start(struct plan *plan, const struct directory *directory, int *link,
                struct wick_error *err)
{
    plan->settings.agent_user = geteuid();
    const int listener = message_listen(plan->settings.socket_id);
    if (listener < 0)
        return wick_fail_errno(err, "cannot make the agent's socket");

    const enum detach_side side = detach("wick-agent", (int[]){listener, directory->fd}, 2, link);
    if (side == DETACH_CHILD)
        run(plan, directory, listener, *link);
    close(listener);
    if (side == DETACH_FAILED)
        return wick_fail_errno(err, "cannot start the agent");

    const struct timeval patience = {.tv_sec = START_PATIENCE_S}; /* Somebody may stop it. */
    setsockopt(*link, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    struct agent_report started;
    ssize_t size;
    while ((size = TEMP_FAILURE_RETRY(recv(*link, &started, sizeof started, 0))) ==
               sizeof started &&
           started.news == AGENT_LOGGED)
        dprintf(STDERR_FILENO, "wick: %s\n", started.text);
    if (size != sizeof started) {
        const bool is_late = size < 0 && errno == EAGAIN;
        close(*link);
        if (is_late)
            return wick_fail(err, WICK_ERR_SYSTEM, "the agent did not start within %d seconds",
                             START_PATIENCE_S);
        return wick_fail(err, WICK_ERR_SYSTEM,
                         "the agent could not start; raise `ulimit -n` and `ulimit -u`");
    }
    if (started.news == AGENT_FAILED) {
        close(*link);
        return wick_fail(err, WICK_ERR_SYSTEM, "%s", started.text);
    }
    plan->settings.agent_pid = (uint64_t)started.number;
    return WICK_OK;
}
