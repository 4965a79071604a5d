#include "agent/agent.h"

#include "agent/control/control.h"
#include "agent/control/program_captures.h"
#include "agent/control/session.h"
#include "agent/detach.h"
#include "agent/process_tree.h"
#include "agent/record/recording.h"
#include "agent/record/triggers.h"
#include "agent/unprobed.h"
#include "base/clock.h"
#include "collect/processes.h"
#include "collect/reclaim.h"
#include "collect/sources/outside/outside.h"
#include "collect/sources/probe/demand.h"
#include "protocol/message.h"
#include "store/log.h"
#include "symbols/debug_files/debuginfod.h"
#include "symbols/dwarf/section_cache.h"

#include <errno.h>
#include <fcntl.h>
#include <malloc.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <unistd.h>

#define MIN_DRAIN_INTERVAL_NS (2 * NS_PER_MS)
#define MAX_DRAIN_INTERVAL_NS (100 * NS_PER_MS)
#define STEADY_DRAIN_INTERVAL_NS (300 * NS_PER_MS)
/* While nothing is sampled, the rings get only the names of libraries. */
#define IDLE_DRAIN_INTERVAL_NS NS_PER_SECOND
/* How long others may outlive the command before they count as daemons. */
#define LINGER_NS (300 * NS_PER_MS)
/* A service manager sends SIGTERM to the agent and the command alike. The command's shutdown is
 * profiled for this long, which ends before systemd resorts to SIGKILL. */
#define SHUTDOWN_NS (60 * NS_PER_SECOND)
/* How often symbol tables that are no longer needed are closed. */
#define RESTING_INTERVAL_NS (60 * NS_PER_SECOND)
#define NEVER INT64_MAX

enum { START_PATIENCE_S = 30 };

struct agent {
    const struct plan *plan;
    struct loop loop;
    struct collector *collector;
    struct process_tree tree;
    struct unprobed_search search;
    int64_t next_search_ns;
    struct recording recording;
    struct parts parts;
    struct watch link;
    pthread_mutex_t link_lock; /* The log reports from any thread. */
    struct watch signals;
    struct watch starter_exit; /* A pidfd, where a probe started the agent and one could be had. */
    bool is_writing_for_stop;
    int stop_connection;       /* On which the starter waits for the profiles, or -1. */
    struct wick_error failure; /* The first in writing them. */

    bool command_ended;
    size_t n_outliving; /* Processes still running when the agent had to finish. */
    struct agent_request request;
    int64_t answer_by_ns; /* When to tell the starter that profiling goes on. */
    int64_t finish_by_ns;
    int64_t drain_interval_ns;
    int64_t next_drain_ns;
    int64_t next_rest_ns;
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
    const bool is_closed =
        recv(agent->link.fd, &request, sizeof request, MSG_DONTWAIT) != sizeof request;
    if (is_closed)
        close_link(agent);
    if (agent->plan->target != 0)
        agent->finish_by_ns = 0;
    if (is_closed || agent->plan->target != 0)
        return;
    agent->request = request;
    const bool ends_now = request.wants_profile_now || agent->finish_by_ns != NEVER;
    *(ends_now ? &agent->finish_by_ns : &agent->answer_by_ns) =
        clock_ns(CLOCK_MONOTONIC) + LINGER_NS;
    if (!ends_now && agent->plan->duration_ns > 0) /* For a daemon. */
        agent->finish_by_ns =
            MAX(agent->answer_by_ns, agent->collector->started_ns + agent->plan->duration_ns);
}

static void read_signal(void *context)
{
    struct agent *const agent = context;
    struct signalfd_siginfo info;
    if (read(agent->signals.fd, &info, sizeof info) > 0 && agent->plan->target != 0)
        agent->finish_by_ns = 0;
    else if (agent->finish_by_ns == NEVER)
        agent->finish_by_ns =
            clock_ns(CLOCK_MONOTONIC) + (agent->command_ended ? LINGER_NS : SHUTDOWN_NS);
}

static void note_death(pid_t pid, void *context)
{
    struct agent *const agent = context;
    recording_note_death(pid, &agent->recording);
}

static void note_detach(pid_t pid, void *context)
{
    (void)context;
    program_captures_close_all(pid);
}

static void note_unprobed(pid_t pid, enum executable_kind kind, void *context)
{
    struct agent *const agent = context;
    unprobed_suspect(&agent->search, pid, kind);
    agent->next_search_ns = 0;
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
        session_send_outcome(connection, NULL);
        close(connection);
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

struct resting {
    struct job job;
    struct namer *namer;
};

static void rest(struct job *job)
{
    namer_rest(((struct resting *)job)->namer);
    free(job);
}

static void rest_namer(struct agent *agent, int64_t now)
{
    struct resting *const resting = agent->next_rest_ns ? malloc(sizeof *resting) : NULL;
    agent->next_rest_ns = now + RESTING_INTERVAL_NS;
    if (!resting)
        return;
    *resting = (struct resting){{.run = rest}, agent->parts.namer};
    worker_add(agent->parts.naming_worker, &resting->job);
}

/* Looks more often while some ring fills quickly. */
static void drain(struct agent *agent, int64_t now)
{
    if (agent->collector->outside.rings.groups.count > 0) /* Or time would be sampled twice. */
        process_tree_read_messages(&agent->tree);
    const double fullest = processes_drain(agent->collector);
    agent->next_search_ns = 0;
    reclaim_if_due(agent->collector);
    if (now >= agent->next_rest_ns)
        rest_namer(agent, now);
    process_tree_poll(&agent->tree);
    poll_starter(agent);
    int64_t interval = agent->drain_interval_ns;
    if (fullest > 0.25)
        interval /= 4;
    else if (fullest < 0.1)
        interval *= 2;
    /* Triggers are to fire soon, and the rings of perf events hold little. */
    const bool is_steady = now >= agent->collector->steady_from_ns &&
                           agent->plan->schedule.n_span_triggers == 0 &&
                           agent->collector->outside.rings.groups.count == 0;
    interval = MIN(MAX(interval, MIN_DRAIN_INTERVAL_NS),
                   is_steady ? STEADY_DRAIN_INTERVAL_NS : MAX_DRAIN_INTERVAL_NS);
    agent->drain_interval_ns = interval;
    agent->next_drain_ns = now + interval;
}

/* On the disk worker. */
static void report_file(void *context, enum file_outcome outcome, const struct kind *kind,
                        const char *text)
{
    static const enum agent_news news[] = {
        [FILE_WRITTEN] = AGENT_WROTE, [FILE_HELD] = AGENT_HELD, [FILE_LOST] = AGENT_FAILED};
    struct agent *const agent = context;
    if (outcome != FILE_WRITTEN && agent->failure.code == WICK_OK)
        error_set(&agent->failure, WICK_ERR_SYSTEM, "%s", text);
    report(agent, news[outcome], kind ? kind_place(kind) : 0, text);
}

static void answer_stop(void *context)
{
    struct agent *const agent = context;
    if (agent->stop_connection < 0)
        return;
    session_send_outcome(agent->stop_connection,
                         agent->failure.code == WICK_OK ? NULL : &agent->failure);
    close(agent->stop_connection);
    agent->stop_connection = -1;
    agent->is_writing_for_stop = false;
}

static void write_profiles(struct agent *agent)
{
    report(agent, AGENT_WRITING, 0, "");
    if (agent->collector->n_deaths > 0)
        report(agent, AGENT_SAW_DEATH, 0, "");
    recording_write(&agent->recording, &(struct recording_window){
                                           .reason = schedule_trigger_reason(agent->parts.schedule),
                                           .is_last = true,
                                           .kernel_cpu_ns = agent->request.kernel_cpu_ns,
                                           .n_outliving = agent->n_outliving,
                                           .tell = report_file,
                                           .done = answer_stop,
                                           .context = agent});
    agent->is_writing_for_stop = agent->stop_connection >= 0;
}

/* Has samples taken if any are wanted. Returns when to drain next: seldom, if there are no samples
 * and nothing else is awaited. */
static int64_t plan_drain(struct agent *agent)
{
    const bool is_sampling =
        processes_update_demand(agent->collector, schedule_next_start(agent->parts.schedule));
    const bool is_idle = !is_sampling && !agent->recording.is_running && !agent->command_ended &&
                         agent->finish_by_ns == NEVER && agent->recording.last_heaps.count == 0;
    return agent->next_drain_ns + (is_idle ? IDLE_DRAIN_INTERVAL_NS - agent->drain_interval_ns : 0);
}

static void watch_tree(struct agent *agent)
{
    while (!(agent->command_ended || agent->plan->target != 0) ||
           !process_tree_has_ended(&agent->tree)) {
        if (agent->stop_connection >= 0 &&
            !agent->is_writing_for_stop) /* The starter's children go on. */
            write_profiles(agent);
        const int64_t next_drain_ns = plan_drain(agent);
        const int64_t next_look_ns = agent->collector->wall.next_look_ns;
        loop_wait(&agent->loop, MIN(MIN(next_look_ns, next_drain_ns),
                                    MIN(agent->next_search_ns, agent->finish_by_ns)));
        const int64_t now = clock_ns(CLOCK_MONOTONIC);
        const bool looks = now >= next_look_ns;
        if (looks || now >= agent->next_drain_ns) /* A look needs the latest samples. */
            drain(agent, now);
        if (looks)
            wall_sampler_look(agent->collector);
        if (now >= agent->next_search_ns)
            agent->next_search_ns = unprobed_poll(&agent->search, now);
        recording_poll(&agent->recording, now);
        triggers_poll(&agent->parts, now);
        if (now >= agent->finish_by_ns)
            return;
        if (now >= agent->answer_by_ns && agent->tree.members.count > 0) {
            report(agent, AGENT_CONTINUES, (int64_t)agent->tree.members.count, "");
            close_link(agent);
            agent->answer_by_ns = NEVER;
        }
    }
}

static bool set_up(struct agent *agent)
{
    /* It holds descriptors for processes, binaries and threads while it can. */
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
    mallopt(M_ARENA_MAX, 1); /* The workers free what the loop has allocated. */
    debuginfod_never_wait();
    section_cache_enable();

    struct parts *const parts = &agent->parts;
    const struct schedule_plan *schedule = &agent->plan->schedule;
    /* Probes know the agent by who made its sockets listen. A later one passes for the first. */
    if (parts->standby->state->n_restarts == 0 &&
        !(message_adopt_listener(parts->standby->hellos) &&
          message_adopt_listener(parts->standby->requests)))
        return false;
    sigset_t stops;
    sigemptyset(&stops);
    sigaddset(&stops, SIGTERM);
    sigaddset(&stops, SIGINT);
    agent->signals = (struct watch){signalfd(-1, &stops, SFD_CLOEXEC), read_signal, agent};
    parts->collector = agent->collector =
        collector_new(&agent->plan->settings, agent->plan->keeps_own_frames);
    parts->namer = namer_new(schedule->starts_disabled ? 0 : schedule->every_ns);
    if (!agent->collector || !parts->namer || !loop_open(&agent->loop) ||
        !loop_add(&agent->loop, &agent->signals) || !loop_add(&agent->loop, &agent->link) ||
        !(parts->naming_worker = worker_start(&agent->loop, "wick-naming")) ||
        !(parts->disk_worker = worker_start(&agent->loop, "wick-disk")) ||
        !process_tree_open(&agent->tree, &agent->loop, agent->collector, parts->standby->hellos))
        return false;
    agent->collector->keeps_dispatch_frames = agent->plan->keeps_dispatch_frames;
    agent->collector->wall.may_adapt = agent->plan->wall_hz == 0;
    agent->collector->binaries.copier = parts->disk_worker;
    agent->tree.standby = parts->standby;
    agent->tree.on_death = note_death;
    agent->tree.on_detach = note_detach;
    agent->tree.on_unprobed = note_unprobed;
    agent->tree.context = agent;
    agent->search.tree = &agent->tree;
    agent->collector->outside.kernel_symbols = &agent->plan->kernel_symbols;
    agent->collector->outside.may_stop_threads = agent->plan->may_stop_threads;
    directory_lock(parts->directory);
    process_tree_take_over(&agent->tree);
    if (agent->plan->target != 0)
        unprobed_attach(&agent->search, agent->plan->target);
    else if (parts->standby->state->command != 0) /* What a killed agent saw from outside. */
        unprobed_resume(&agent->search, parts->standby->state->command);
    else if (agent->plan->settings.starter_pid != 0 && plan_watches_all(agent->plan))
        unprobed_suspect(&agent->search, (pid_t)agent->plan->settings.starter_pid,
                         EXECUTABLE_DYNAMIC);
    if (!recording_open(&agent->recording, parts))
        return false;
    if (agent->plan->duration_ns > 0 &&
        (agent->plan->target != 0 || agent->plan->settings.starter_pid != 0))
        agent->finish_by_ns = clock_ns(CLOCK_MONOTONIC) + agent->plan->duration_ns;
    return true;
}

static int start_services(struct agent *agent, struct wick_error *err)
{
    struct parts *const parts = &agent->parts;
    parts->retention = retention_start(&agent->plan->retention, parts->directory);
    parts->schedule = schedule_start(parts);
    if (!parts->schedule || !triggers_start(parts))
        return wick_fail_errno(err, "cannot start the schedule");
    return endpoint_start(parts, err) ?: control_start(parts, note_stop, agent, err) ?: delivery_open(&agent->plan->delivery, parts->directory, &parts->delivery, err);
}

static void finish_workers(const struct parts *parts)
{
    worker_finish(parts->naming_worker);
    worker_finish(parts->disk_worker);
}

/* SIGTERM ends the wait. */
static void write_held_files(struct agent *agent)
{
    struct writer *const writer = &agent->recording.writer;
    for (int i = 0; writer->n_held > 0 && i < AGENT_RETRY_MINUTES * 60 &&
                    poll(&(struct pollfd){agent->signals.fd, POLLIN, 0}, 1, 1000) == 0;
         i++) {
        writer_retry(writer);
        worker_finish(agent->parts.disk_worker);
    }
    if (writer->n_held > 0)
        log_line("files that could not be written, and are lost: %zu", (size_t)writer->n_held);
}

static void finish(struct agent *agent)
{
    const struct parts *parts = &agent->parts;
    if (agent->plan->target != 0) {
        const struct usage usage = parts->standby->state->usage = unprobed_usage(&agent->search);
        agent->request.kernel_cpu_ns = usage.user_ns + usage.system_ns;
        processes_drain(agent->collector);
    } else {
        agent->n_outliving = agent->tree.members.count;
    }
    process_tree_close(&agent->tree);
    control_finish();
    endpoint_finish();
    finish_workers(parts);
    write_profiles(agent);
    finish_workers(parts);
    report(agent, AGENT_FINISHING,
           agent->recording.is_divided ? (int64_t)parts->standby->state->n_windows : -1, "");
    delivery_finish(parts->delivery);
    if (agent->recording.writer.n_held > 0) {
        close_link(agent);
        write_held_files(agent);
    }
    retention_finish(parts->retention);
    log_flush();
}

static _Noreturn void run(struct plan *plan, struct directory *directory, struct standby *standby,
                          int link)
{
    static struct agent agent;
    setsid();
    /* So that `pkill -f` for the command spares it. */
    detach_retitle("wick-agent", (char *[]){NULL});
    plan->settings.agent_pid = plan->settings.agent_pid ?: (uint64_t)getpid();
    agent = (struct agent){.plan = plan,
                           .parts = {.plan = plan,
                                     .standby = standby,
                                     .directory = directory,
                                     .loop = &agent.loop,
                                     .tree = &agent.tree,
                                     .recording = &agent.recording},
                           .link = {link, read_request, &agent},
                           .starter_exit = {-1, note_starter_exit, &agent},
                           .link_lock = PTHREAD_MUTEX_INITIALIZER,
                           .stop_connection = -1,
                           .answer_by_ns = NEVER,
                           .finish_by_ns = NEVER,
                           .drain_interval_ns = MIN_DRAIN_INTERVAL_NS};
    log_open(directory, relay_log, &agent);
    if (!set_up(&agent))
        _exit(EXIT_FAILURE);
    struct wick_error err;
    if (start_services(&agent, &err) != WICK_OK) {
        report(&agent, AGENT_FAILED, 0, err.message);
        _exit(EXIT_FAILURE);
    }
    report(&agent, AGENT_STARTED, getpid(), "");
    if (standby->state->n_restarts > 0)
        log_line("the agent was killed, and another has taken over; the command was unaffected");
    if (writer_add_checkpoint(&agent.recording.writer))
        standby->state->n_windows = standby->checkpoint_window;
    if (plan->settings.starter_pid != 0)
        watch_starter(&agent, (pid_t)plan->settings.starter_pid);

    watch_tree(&agent);
    finish(&agent);
    _exit(EXIT_SUCCESS);
}

int agent_start(struct plan *plan, struct directory *directory, struct standby *standby, int *link,
                pid_t *pid, struct wick_error *err)
{
    const int kept[] = {standby->hellos, standby->requests, standby->sender, standby->checkpoint,
                        directory->fd};
    plan->settings.agent_user = geteuid();
    if (standby->state->n_restarts == 0)
        standby->state->is_enabled = !plan->schedule.starts_disabled;
    const enum detach_side side = detach("wick-agent", kept, ARRAY_COUNT(kept), link);
    if (side == DETACH_CHILD)
        run(plan, directory, standby, *link);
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
    *pid = (pid_t)started.number;
    plan->settings.agent_pid = plan->settings.agent_pid ?: (uint64_t)*pid;
    return WICK_OK;
}
