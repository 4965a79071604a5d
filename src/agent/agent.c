#include "agent/agent.h"

#include "agent/detach.h"
#include "agent/tree.h"
#include "base/clock.h"
#include "collect/capture.h"
#include "collect/caveats.h"
#include "collect/naming.h"

#include <errno.h>
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <unistd.h>

#define MIN_DRAIN_INTERVAL_NS (2 * NS_PER_MS)
#define MAX_DRAIN_INTERVAL_NS (100 * NS_PER_MS)
/* How long others may outlive the command before they count as daemons. */
#define LINGER_NS (300 * NS_PER_MS)
/* A service manager sends SIGTERM to the agent and the command alike. The command's shutdown is
 * profiled for this long, which ends before systemd resorts to SIGKILL. */
#define SHUTDOWN_NS (60 * NS_PER_SECOND)
#define NEVER INT64_MAX

struct agent {
    const struct plan *plan;
    const struct directory *directory;
    struct loop loop;
    struct collector *collector;
    struct tree tree;
    struct capture *captures[MAX_KINDS];
    VEC(struct capture *) last_heaps; /* Of killed processes, waiting to be written. */
    int64_t last_heaps_due_ns;
    struct watch link;
    struct watch signals;

    bool command_ended;
    size_t n_outliving; /* Processes still running when the agent had to finish. */
    struct agent_request request;
    int64_t answer_by_ns; /* When to tell the starter that profiling goes on. */
    int64_t finish_by_ns;
    int64_t drain_interval_ns;
    int64_t next_drain_ns;
};

static void report(const struct agent *agent, enum agent_news news, int64_t number,
                   const char *text)
{
    struct agent_report message = {.news = news, .number = number};
    snprintf(message.text, sizeof message.text, "%s", text);
    if (agent->link.fd >= 0)
        send(agent->link.fd, &message, sizeof message, MSG_NOSIGNAL | MSG_DONTWAIT);
}

static void read_request(void *context)
{
    struct agent *const agent = context;
    struct agent_request request;
    agent->command_ended = true;
    if (recv(agent->link.fd, &request, sizeof request, MSG_DONTWAIT) != sizeof request) {
        loop_remove(&agent->loop, &agent->link);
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

static void capture_last_heap(pid_t pid, void *context)
{
    struct agent *const agent = context;
    if (!agent->captures[kind_find(kind_heap.name, strlen(kind_heap.name))] ||
        !vec_reserve(&agent->last_heaps, 1))
        return;
    struct capture *const capture = capture_open(agent->collector, &kind_heap, pid);
    if (capture)
        agent->last_heaps.items[agent->last_heaps.count++] = capture;
    agent->last_heaps_due_ns = clock_ns(CLOCK_MONOTONIC) + LINGER_NS;
}

/* For a tree that has gone on. The run's last profile holds these too, and tells of any failure. */
static void write_last_heaps(struct agent *agent)
{
    vec_for_each (capture, &agent->last_heaps) {
        struct wick_profile *const profile = capture_take(*capture);
        directory_write(agent->directory, kind_heap.name, profile, NULL, NULL);
        wick_profile_free(profile);
        capture_close(*capture);
    }
    agent->last_heaps.count = 0;
    naming_release(agent->collector);
}

/* Looks more often while some ring fills quickly. */
static void drain(struct agent *agent, int64_t now)
{
    const double fullest = collector_drain(agent->collector);
    tree_poll(&agent->tree);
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

static void watch_tree(struct agent *agent)
{
    while (!agent->command_ended || !tree_has_ended(&agent->tree)) {
        const int64_t next_look_ns = agent->collector->wall.next_look_ns;
        loop_wait(&agent->loop,
                  next_look_ns < agent->next_drain_ns ? next_look_ns : agent->next_drain_ns);
        const int64_t now = clock_ns(CLOCK_MONOTONIC);
        const bool looks = now >= next_look_ns;
        /* Waking costs more than draining, so a look takes along a drain that is nearly due. */
        if (now >= agent->next_drain_ns - (looks ? agent->drain_interval_ns / 2 : 0))
            drain(agent, now);
        if (looks)
            wall_sampler_look(agent->collector);
        if (agent->last_heaps.count > 0 && now >= agent->last_heaps_due_ns)
            write_last_heaps(agent);
        if (now >= agent->finish_by_ns)
            return;
        if (now >= agent->answer_by_ns && agent->tree.members.count > 0) {
            report(agent, AGENT_CONTINUES, (int64_t)agent->tree.members.count, "");
            loop_remove(&agent->loop, &agent->link);
            agent->answer_by_ns = NEVER;
        }
    }
}

/* Says so if the samples fall short of the kernel's count by more than chance explains. */
static void compare_with_kernel(const struct agent *agent, struct wick_profile *profile)
{
    const double kernel = (double)agent->request.kernel_cpu_ns;
    const double sampled = (double)agent->collector->sampled_cpu_ns;
    const double deviation = sqrt(kernel * (double)agent->plan->settings.cpu_period_ns);
    if (kernel - sampled > 0.05 * kernel && kernel - sampled > 4 * deviation)
        caveat_add(profile,
                   "The kernel counted %.2fs of CPU and this profile holds %.2fs. The rest went to "
                   "starting and ending processes, or to ones that wick cannot follow (see Limits "
                   "in its manual).",
                   kernel / 1e9, sampled / 1e9);
}

static void write_profiles(const struct agent *agent)
{
    report(agent, AGENT_WRITING, 0, "");
    for (int i = 0; kinds[i]; i++) {
        if (!agent->captures[i])
            continue;
        struct wick_profile *const profile = capture_take(agent->captures[i]);
        if (agent->n_outliving > 0)
            caveat_add(profile, "Profiling was ended while processes were still running: %zu.",
                       agent->n_outliving);
        if (kinds[i] == &kind_cpu) {
            if (agent->plan->rate_caveat[0])
                wick_profile_add_comment(profile, agent->plan->rate_caveat);
            compare_with_kernel(agent, profile);
        }
        struct wick_error err;
        char path[PATH_MAX];
        if (directory_write(agent->directory, kinds[i]->name, profile, path, &err) == WICK_OK)
            report(agent, AGENT_WROTE, i, path);
        else
            report(agent, AGENT_FAILED, i, err.message);
        wick_profile_free(profile);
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
    agent->tree.on_death = capture_last_heap;
    agent->tree.context = agent;
    for (size_t i = 0; kinds[i]; i++) {
        if (!agent->plan->kinds[i])
            continue;
        agent->captures[i] = capture_open(agent->collector, kinds[i], CAPTURE_WHOLE_TREE);
        if (!agent->captures[i])
            return false;
    }
    return true;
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
                           .answer_by_ns = NEVER,
                           .finish_by_ns = NEVER,
                           .drain_interval_ns = MIN_DRAIN_INTERVAL_NS};
    if (!set_up(&agent, listener))
        _exit(EXIT_FAILURE);
    report(&agent, AGENT_STARTED, getpid(), "");

    watch_tree(&agent);
    agent.n_outliving = agent.tree.members.count;
    tree_close(&agent.tree);
    write_profiles(&agent);
    _exit(EXIT_SUCCESS);
}

int agent_start(struct plan *plan, const struct directory *directory, int *link,
                struct wick_error *err)
{
    const int listener = message_listen(plan->settings.socket_id);
    if (listener < 0)
        return wick_fail_errno(err, "cannot make the agent's socket");

    const enum detach_side side = detach("wick-agent", (int[]){listener, directory->fd}, 2, link);
    if (side == DETACH_CHILD)
        run(plan, directory, listener, *link);
    close(listener);
    if (side == DETACH_FAILED)
        return wick_fail_errno(err, "cannot start the agent");

    struct agent_report started;
    if (TEMP_FAILURE_RETRY(recv(*link, &started, sizeof started, 0)) != sizeof started) {
        close(*link);
        return wick_fail(err, WICK_ERR_SYSTEM,
                         "the agent could not start; raise `ulimit -n` and `ulimit -u`");
    }
    plan->settings.agent_pid = (uint64_t)started.number;
    return WICK_OK;
}
