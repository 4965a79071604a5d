#include "collect/sources/outside/outside.h"

#include "base/clock.h"
#include "base/error.h"
#include "collect/cpu_account.h"
#include "collect/sources/source.h"
#include "collect/wall/process.h"
#include "proc/thread.h"
#include "proc/usage.h"
#include "sys/probe_calls.h"

#include <errno.h>
#include <sys/param.h>

/* With no events, children are looked for this often, and less so in a process with many threads.
 */
#define SEARCH_NS (100 * NS_PER_MS)
#define SEARCH_PER_THREAD_NS NS_PER_MS

/* How long after a sample an interpreter's frames still stand for it. */
#define RECENT_NS NS_PER_MS

enum { MAX_LISTINGS = 4, MAX_KERNEL_FRAMES = 128 };

struct outside_thread {
    pid_t tid;
    uint32_t name;
    uint32_t opening; /* The latest that has given a record. Earlier ones are ignored. */
    int64_t began_ns; /* 0 if unknown. */
};

struct outside_process {
    struct event_group *group;          /* NULL where there are no events. */
    VEC(struct outside_thread) threads; /* By tid. */
    pid_t parent; /* Through whose root to find files, once it has ended itself. */
    uint64_t stack_start;
    bool has_read_stack_start;
    int64_t system_ns; /* Accounted for, where no sample lands in the kernel; or -1. */
    int64_t checked_cpu_ns, next_search_ns;
};

/* Adds it if it is new. Returns NULL if memory ran out. */
static struct outside_thread *find_thread(const struct process *process, pid_t tid)
{
    struct outside_process *const outside = process->outside;
    size_t low = 0;
    for (size_t high = outside->threads.count; low < high;) {
        const size_t middle = (low + high) / 2;
        if (outside->threads.items[middle].tid < tid)
            low = middle + 1;
        else
            high = middle;
    }
    if (low < outside->threads.count && outside->threads.items[low].tid == tid)
        return &outside->threads.items[low];
    if (!vec_reserve(&outside->threads, 1))
        return NULL;
    struct outside_thread *const thread = outside->threads.items + low;
    memmove(thread + 1, thread, (outside->threads.count++ - low) * sizeof *thread);
    *thread = (struct outside_thread){.tid = tid, .name = NAME_NONE};
    return thread;
}

static uint32_t name_of(const struct process *process, struct outside_thread *thread)
{
    struct remote_status status;
    if (thread->name == NAME_NONE)
        thread->name = remote_thread_status(process->pid, thread->tid, &status)
                           ? collector_name(process->collector, status.name, ARENA_NAME_BYTES)
                           : process->name;
    return thread->name;
}

struct process *outside_new_process(struct collector *collector, pid_t pid)
{
    struct remote_status status;
    const int64_t user = procfs_status_number(pid, "Uid");
    return user >= 0 && remote_thread_status(pid, pid, &status) &&
                   (status.state != 'Z' || procfs_status_number(pid, "Threads") > 1)
               ? process_new(collector, pid, remote_thread_inner_id(pid, pid) ?: pid, (uid_t)user,
                             status.name)
               : NULL;
}

/* Takes over `group`, which may be NULL. */
static bool add_state(struct process *process, struct event_group *group, pid_t parent)
{
    process->outside = process_remote(process) ? malloc(sizeof *process->outside) : NULL;
    if (process->outside)
        *process->outside =
            (struct outside_process){.group = group, .parent = parent, .system_ns = -1};
    else if (group)
        event_group_release(&process->collector->outside.rings, group);
    return process->outside != NULL;
}

static void close_process(struct process *process)
{
    if (!process->outside)
        return;
    if (process->outside->group)
        event_group_release(&process->collector->outside.rings, process->outside->group);
    vec_free(&process->outside->threads);
    free(process->outside);
    process->outside = NULL;
}

void outside_prepare(struct collector *collector)
{
    struct outside_sampler *const sampler = &collector->outside;
    const struct settings *settings = &collector->settings;
    if (sampler->is_prepared)
        return;
    sampler->is_prepared = true;
    const struct event_options options = {
        settings->records & RECORDS_CPU ? settings->cpu_period_ns : 0,
        settings->records & RECORDS_FAULTS ? settings->fault_period : 0,
        settings->has_kernel_frames};
    if (settings->forbidden & CALLS_FOR_PERF_CLOCK)
        error_set(&sampler->failure, WICK_ERR_SYSTEM,
                  "a seccomp filter forbids perf_event_open; allow it, as --cap-add=PERFMON does");
    else if (events_open(&sampler->rings, options, &sampler->failure) == WICK_OK &&
             sampler->owner.on_rings)
        sampler->owner.on_rings(sampler->owner.context, sampler->rings.epoll);
}

/* A thread may start one that the first listing missed, before it has events to hand down. */
static void open_events(struct process *process)
{
    struct collector *const collector = process->collector;
    tid_vec tids = {0};
    bool has_new = true;
    for (int i = 0; i < MAX_LISTINGS && has_new && remote_list_threads(process->pid, &tids); i++) {
        has_new = false;
        vec_for_each (tid, &tids) {
            const size_t n_known = process->outside->threads.count;
            if (!find_thread(process, *tid) || process->outside->threads.count == n_known)
                continue;
            const int error =
                event_group_add_thread(&collector->outside.rings, process->outside->group, *tid);
            collector->outside.n_missed_threads += error != 0 && error != ESRCH;
            has_new = true;
        }
    }
    vec_free(&tids);
}

/* In place of any that it has. An interpreter's frames are not in the copy of a stack, so its
 * samples have to be read at once. */
static void open_group(struct process *process)
{
    struct event_rings *const rings = &process->collector->outside.rings;
    struct event_group *const group =
        event_group_new(rings, remote_has_interpreter(process->remote));
    struct event_group *const old = process->outside->group;
    if (!group)
        return;
    process->outside->group = group;
    process->outside->threads.count = 0;
    open_events(process);
    remote_follow(process->remote);
    if (old)
        event_group_release(rings, old);
}

void outside_watch(struct process *process, bool takes_cpu)
{
    struct collector *const collector = process->collector;
    struct event_rings *const rings = &collector->outside.rings;
    outside_prepare(collector);
    if (!process->outside) {
        if (!add_state(process, NULL, process->pid))
            return;
        if (rings->rings.count > 0) {
            remote_follow(process->remote);
            open_group(process);
        }
    }
    if (!takes_cpu || process->cpu_source != CPU_FROM_PROBE)
        return;
    process->cpu_source = process->outside->group ? CPU_FROM_EVENTS : CPU_FROM_LOOKS;
    collector->outside.n_looked_at += process->cpu_source == CPU_FROM_LOOKS;
    cpu_account_catch_up(process);
}

void outside_yield(struct process *process)
{
    const struct settings *settings = &process->collector->settings;
    if (!settings->has_kernel_frames)
        process->cpu_source = CPU_FROM_PROBE;
    if (settings->has_kernel_frames || (settings->records & RECORDS_FAULTS))
        return;
    close_process(process);
    wall_forget(process);
    remote_close(process->remote);
    process->remote = NULL;
}

static size_t add_kernel_frames(struct collector *collector, const struct event *event,
                                struct frame *frames)
{
    const size_t count = MIN(event->n_kernel_addresses, MAX_KERNEL_FRAMES);
    for (size_t i = 0; i < count; i++) {
        const char *name = kernel_symbols_find(collector->outside.kernel_symbols,
                                               event->kernel_addresses[i] - (i > 0));
        frames[i] = (struct frame){collector_name(collector, name ?: KERNEL_FRAME, SIZE_MAX), 0,
                                   FRAME_KERNEL};
    }
    return count;
}

static void add_sample(struct process *process, struct outside_thread *thread,
                       const struct event *event)
{
    static struct remote_stack stack;
    static struct frame frames[MAX_KERNEL_FRAMES + PROCESS_MAX_FRAMES];
    struct collector *const collector = process->collector;
    struct outside_process *const outside = process->outside;
    struct process_usage usage;
    if (!outside->has_read_stack_start && usage_read(process->pid, &usage))
        outside->stack_start = usage.stack_start;
    outside->has_read_stack_start = outside->stack_start != 0 || !event->is_in_kernel;

    struct sample sample =
        process_sample(process, event->type == EVENT_CPU ? &kind_cpu : &kind_faults);
    sample.frames = frames;
    sample.n_frames = add_kernel_frames(collector, event, frames);
    /* In exec and exit, the registers belong to a program that has gone. */
    if (event->has_registers &&
        (remote_unwind_copy(process->remote, &event->registers,
                            &(struct stack_top){
                                event->top.bytes, event->top.size, outside->stack_start, event->tid,
                                event->type == EVENT_CPU &&
                                    clock_ns(CLOCK_MONOTONIC) - event->time_ns < RECENT_NS},
                            &stack) ||
         !event->is_in_kernel))
        sample.n_frames += process_take_stack(process, &stack, frames + sample.n_frames);
    else if (sample.n_frames == 0)
        frames[sample.n_frames++] = event->is_in_kernel ? collector_frame(collector, KERNEL_FRAME)
                                                        : frame_named(NAME_UNKNOWN);
    collector->outside.n_late_samples += event->has_registers && stack.lacks_interpreted;
    sample.time_ns = event->time_ns;
    sample.tid = event->tid;
    sample.thread_name = name_of(process, thread);
    if (event->type == EVENT_CPU) {
        cpu_account_add(process, &sample, 1);
        return;
    }
    sample.values[0] = (int64_t)event->count;
    sample.values[1] = (int64_t)(event->count * event->page_bytes);
    sink_add(collector->sink, &sample);
}

/* Gives it to the owner. Returns it, or NULL if it had to be freed. */
static struct process *adopt(struct process *process, struct event_group *group, pid_t parent)
{
    if (!process)
        return NULL;
    const struct process_owner *owner = &process->collector->outside.owner;
    process->cpu_source = CPU_FROM_EVENTS;
    if (add_state(process, event_group_share(group), parent))
        return owner->adopt(owner->context, process) ? process : NULL;
    process_free(process);
    return NULL;
}

static void add_child(struct process *parent, uint32_t name, const struct event *event)
{
    struct collector *const collector = parent->collector;
    /* A parent that was root may have given that up. */
    const int64_t user = procfs_status_number(event->pid, "Uid");
    const pid_t inner_pid = remote_thread_inner_id(event->pid, event->pid) ?: event->pid;
    struct process *const child = adopt(process_new(collector, event->pid, inner_pid, user >= 0 ? (uid_t)user : parent->user ?: BINARY_UNKNOWN_USER, pool_text(&collector->names, name)), event->group, parent->pid);
    if (!child)
        return;
    child->started_ns = event->time_ns;
    child->outside->system_ns = 0;
    child->outside->stack_start = parent->outside->stack_start;
    remote_follow_fork(child->remote, parent->remote);
}

/* The process's clock goes on, so what its samples have yet to cover passes to the new program. */
static void replace_program(struct process *old, const struct event *event)
{
    struct process *const process =
        process_new(old->collector, old->pid, old->inner_pid, old->user, event->name);
    const int64_t system_ns = old->outside->system_ns;
    if (process)
        cpu_account_hand_over(old, process);
    if (!adopt(process, event->group, old->outside->parent))
        return;
    process->started_ns = event->time_ns;
    process->outside->system_ns = system_ns;
    remote_follow_exec(process->remote);
}

static void lose_track(struct collector *collector)
{
    vec_for_each (process, &collector->processes) {
        if ((*process)->outside && (*process)->outside->group) {
            remote_lose_track((*process)->remote);
            (*process)->may_have_unprobed_children = true;
        }
    }
}

static void take_event(void *context, const struct event *event)
{
    struct collector *const collector = context;
    const struct process_owner *owner = &collector->outside.owner;
    if (event->type == EVENT_LOSS) {
        collector->outside.n_lost_records += event->count;
        lose_track(collector);
        return;
    }
    const bool is_fork = event->type == EVENT_FORK;
    struct process *const process =
        owner->find(owner->context, is_fork ? event->parent_pid : event->pid);
    struct outside_thread *thread =
        process && process->outside && process->outside->group == event->group
            ? find_thread(process, is_fork ? event->parent_tid : event->tid)
            : NULL;
    if (!thread || event->opening < thread->opening)
        return;
    thread->opening = event->opening;

    if (event->type == EVENT_FAULT ||
        (event->type == EVENT_CPU && process->cpu_source == CPU_FROM_EVENTS)) {
        add_sample(process, thread, event);
    } else if (event->type == EVENT_MAPPING) {
        remote_follow_mapping(process->remote, process->outside->parent, process->user,
                              &event->mapping);
    } else if (event->type == EVENT_NAME) {
        thread->name = collector_name(collector, event->name, ARENA_NAME_BYTES);
        process->name = event->tid == event->pid ? thread->name : process->name;
    } else if (event->type == EVENT_EXEC) {
        replace_program(process, event);
    } else if (is_fork && event->pid != process->pid) {
        add_child(process, name_of(process, thread), event);
    } else if (is_fork) {
        const uint32_t name = name_of(process, thread);
        if ((thread = find_thread(process, event->tid)))
            *thread = (struct outside_thread){event->tid, name, thread->opening, event->time_ns};
    } else if (event->type == EVENT_EXIT && event->tid != event->pid) {
        struct outside_process *const outside = process->outside;
        if (thread->began_ns != 0 && process->cpu_source == CPU_FROM_EVENTS)
            process_note_ended_thread(
                process,
                (struct thread_life){thread->tid, thread->name, thread->began_ns, event->time_ns});
        memmove(thread, thread + 1,
                (size_t)(outside->threads.items + --outside->threads.count - thread) *
                    sizeof *thread);
    }
}

void outside_drain(struct collector *collector, int64_t until_ns)
{
    events_read(&collector->outside.rings, until_ns, take_event, collector);
}

/* An ordinary user gets no samples in the kernel, but /proc has the amount. */
static void add_system_time(struct process *process)
{
    struct collector *const collector = process->collector;
    struct outside_process *const outside = process->outside;
    const int64_t period_ns = (int64_t)collector->settings.cpu_period_ns;
    struct process_usage usage;
    if (!usage_read(process->pid, &usage))
        return;
    const int64_t periods = outside->system_ns < 0
                                ? 0
                                : usage.own.system_ns / period_ns - outside->system_ns / period_ns;
    const struct frame frame = collector_frame(collector, KERNEL_FRAME);
    struct sample sample = process_sample(process, &kind_cpu);
    sample.frames = &frame;
    sample.n_frames = 1;
    outside->system_ns = usage.own.system_ns;
    if (periods > 0)
        cpu_account_add(process, &sample, periods);
}

static void drain_process(struct process *process)
{
    struct outside_process *const outside = process->outside;
    if (!outside || (process->cpu_ns == outside->checked_cpu_ns && !process->has_ended))
        return;
    const int64_t now = clock_ns(CLOCK_MONOTONIC);
    if (!outside->group && now < outside->next_search_ns)
        return;
    outside->checked_cpu_ns = process->cpu_ns;
    if (outside->group && !process->has_ended && !event_group_is_prompt(outside->group) &&
        remote_has_interpreter(process->remote))
        open_group(process);

    if (!outside->group) {
        process->may_have_unprobed_children = true;
        outside->next_search_ns =
            now + SEARCH_NS +
            SEARCH_PER_THREAD_NS * (int64_t)(process->wall ? process->wall->threads.count : 0);
    } else if (process->cpu_source == CPU_FROM_EVENTS &&
               !process->collector->outside.rings.counts_kernel) {
        add_system_time(process);
    }
}

static double drain(struct collector *collector)
{
    if (!collector->outside.is_prepared)
        return 0;
    outside_drain(collector, clock_ns(CLOCK_MONOTONIC));
    vec_for_each (process, &collector->processes)
        drain_process(*process);
    return 0; /* A ring that fills says so itself. */
}

static void want_any(struct collector *collector, uint64_t records)
{
    struct event_rings *const rings = &collector->outside.rings;
    const bool is_paused = !(records & (RECORDS_CPU | RECORDS_FAULTS));
    if (is_paused == rings->is_paused || rings->rings.count == 0)
        return;
    events_pause(rings, is_paused);
    if (!is_paused)
        lose_track(collector);
}

static void mark(const struct process *process)
{
    for (size_t i = 0; process->outside && i < process->outside->threads.count; i++)
        pool_mark(&process->collector->names, process->outside->threads.items[i].name);
}

const struct source source_outside = {.drain = drain,
                                      .drain_process = drain_process,
                                      .want_any = want_any,
                                      .mark = mark,
                                      .close = close_process};
