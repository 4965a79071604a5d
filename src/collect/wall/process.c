#include "collect/wall/process.h"

#include "base/clock.h"

#include <stdio.h>
#include <sys/param.h>
#include <sys/stat.h>

#define LINGER_NS (200 * NS_PER_MS)
/* For this long after a thread has ended, an equal count is not taken to mean the same threads. */
#define CHURN_NS NS_PER_SECOND

enum {
    LONG_GAP_PERIODS = 2,
    IDLE_AFTER_PERIODS = 4,
    IDLE_THREADS_PER_LOOK = 100,
    IDLE_THREADS_PER_ACTIVE = 3,

    MAX_WAITING_SAMPLES = 1 << 16, /* Beyond these, the earlier ones get the time. */
};

/* NULL if threads are not being watched, or memory ran out. */
static struct wall_process *wall_of(struct process *process)
{
    if (!process->wall && ((process->collector->settings.records & RECORDS_THREADS) ||
                           process->cpu_source == CPU_FROM_LOOKS)) {
        process->wall = calloc(1, sizeof *process->wall);
        if (process->wall)
            process->wall->looked_ns = process->started_ns;
    }
    return process->wall;
}

void wall_add_cpu_sample(struct process *process, const struct sample *sample)
{
    struct wall_process *const wall = wall_of(process);
    struct wall_cpu_sample kept = {.inner_tid = sample->tid,
                                   .thread_name = sample->thread_name,
                                   .ns = sample->values[1],
                                   .time_ns = sample->time_ns};
    if (wall && kept.ns > 0 && wall->samples.count < MAX_WAITING_SAMPLES &&
        vec_reserve(&wall->samples, 1) &&
        vec_append(&kept.stack.frames, sample->frames, sample->n_frames)) {
        kept.stack.labels = label_set_copy(sample->labels);
        wall->samples.items[wall->samples.count++] = kept;
    }
}

static int compare_tids(const void *left, const void *right)
{
    const pid_t a = *(const pid_t *)left;
    const pid_t b = *(const pid_t *)right;
    return (a > b) - (a < b);
}

static int compare_threads(const void *left, const void *right)
{
    return compare_tids(&(*(struct wall_thread *const *)left)->tid,
                        &(*(struct wall_thread *const *)right)->tid);
}

/* Searches the first `count` threads. */
static struct wall_thread *find_thread(const struct wall_process *wall, size_t count, pid_t tid)
{
    const struct wall_thread *key = &(struct wall_thread){.tid = tid};
    struct wall_thread *const *found =
        count ? bsearch(&key, wall->threads.items, count, sizeof(void *), compare_threads) : NULL;
    return found ? *found : NULL;
}

static struct wall_thread *find_inner_thread(const struct process *process, pid_t inner_tid)
{
    if (process->pid == process->inner_pid || process->cpu_source != CPU_FROM_PROBE)
        return find_thread(process->wall, process->wall->threads.count, inner_tid);
    vec_for_each (thread, &process->wall->threads)
        if ((*thread)->inner_tid == inner_tid)
            return *thread;
    return NULL;
}

/* The folder has a link for each thread, and counting those is far cheaper than listing it. */
static bool has_as_many_threads(const struct process *process)
{
    char path[32];
    struct stat status;
    snprintf(path, sizeof path, "/proc/%d/task", process->pid);
    return process->wall->n_listed > 0 && stat(path, &status) == 0 &&
           status.st_nlink == 2 + process->wall->n_listed;
}

/* As a rule, a thread that a look finds stands for all the time since the last, and makes up for
 * those that it missed. But looks grow rare just when threads are many, so after a long gap each
 * thread gets its own time. */
static bool is_long_gap(const struct process *process, int64_t now)
{
    return now - process->wall->looked_ns >
           LONG_GAP_PERIODS * (int64_t)process->collector->settings.wall_period_ns;
}

static int64_t first_moment(const struct process *process, pid_t tid, int64_t now)
{
    struct remote_status status;
    const int64_t looked_ns = process->wall->looked_ns;
    if (!is_long_gap(process, now))
        return looked_ns;
    return remote_thread_status(process->pid, tid, &status) ? MAX(status.began_ns, looked_ns)
                                                            : (looked_ns + now) / 2;
}

static void list_threads(struct process *process, int64_t now)
{
    struct wall_process *const wall = process->wall;
    tid_vec tids = {0};
    if (remote_list_threads(process->pid, &tids) && vec_reserve(&wall->threads, tids.count)) {
        const size_t n_known = wall->threads.count;
        vec_for_each (thread, &wall->threads)
            (*thread)->is_listed = false;
        vec_for_each (tid, &tids) {
            struct wall_thread *thread = find_thread(wall, n_known, *tid);
            if (!thread &&
                (thread = wall_thread_new(process, *tid, first_moment(process, *tid, now))))
                wall->threads.items[wall->threads.count++] = thread;
            if (thread)
                thread->is_listed = true;
        }
        if (wall->threads.count > n_known)
            qsort(wall->threads.items, wall->threads.count, sizeof(void *), compare_threads);
        wall->n_listed = tids.count;
    }
    vec_free(&tids);
}

/* For a thread that came and went between two looks. */
static void pay_unseen(struct process *process, struct wall_account account)
{
    account.process = process;
    account.paid_ns = process->collector->wall.stray_ns;
    wall_pay_all(&account);
    process->collector->wall.stray_ns = account.paid_ns;
    wall_account_free(&account);
}

/* Gives the threads their CPU samples and the times at which they ended. */
static void hand_out_news(struct process *process, int64_t now)
{
    struct wall_process *const wall = process->wall;
    int64_t unseen_cpu_ns = 0;
    vec_for_each (sample, &wall->samples) {
        struct wall_thread *const thread = find_inner_thread(process, sample->inner_tid);
        if (thread && !thread->has_ended) {
            wall_thread_add_sample(thread, sample);
            continue;
        }
        unseen_cpu_ns += sample->ns;
        pay_unseen(process, (struct wall_account){.inner_tid = sample->inner_tid,
                                                  .ran_ns = sample->time_ns,
                                                  .thread_name = sample->thread_name,
                                                  .running_ns = sample->ns,
                                                  .running_stack = sample->stack});
    }
    wall->samples.count = 0;

    for (size_t i = 0; i < process->ended_threads.count && is_long_gap(process, now); i++) {
        const struct thread_life *life = &process->ended_threads.items[i];
        struct wall_thread *const thread = find_inner_thread(process, life->inner_tid);
        if (thread) {
            thread->ended_ns = life->ended_ns;
        } else if (life->began_ns >= wall->looked_ns) {
            const int64_t cpu_ns = MIN(unseen_cpu_ns, life->ended_ns - life->began_ns);
            unseen_cpu_ns -= cpu_ns;
            pay_unseen(process, (struct wall_account){.inner_tid = life->inner_tid,
                                                      .ran_ns = life->ended_ns,
                                                      .thread_name = life->name,
                                                      .asleep_ns = life->ended_ns - life->began_ns -
                                                                   cpu_ns});
        }
    }
    process->ended_threads.count = 0;
}

static bool any_thread_is_alive(const struct wall_process *wall)
{
    vec_for_each (thread, &wall->threads)
        if (!(*thread)->has_ended && wall_thread_is_alive(*thread))
            return true;
    return false;
}

/* Threads that end with their process are to be shown as last seen. Nothing tells an exit that has
 * just begun from threads that merely end, so each is kept until the process has outlived it. */
static void drop_ended_threads(struct wall_process *wall, int64_t now)
{
    if (wall->n_lingering == 0 || !any_thread_is_alive(wall))
        return;
    size_t kept = 0;
    wall->n_lingering = 0;
    vec_for_each (slot, &wall->threads) {
        struct wall_thread *const thread = *slot;
        const bool lingers = thread->has_ended && now - thread->checked_ns < LINGER_NS;
        wall->n_lingering += lingers;
        if (thread->has_ended && !lingers)
            thread->was_seen = false; /* A main thread that has ended stays listed. */
        if (thread->is_listed || lingers)
            wall->threads.items[kept++] = thread;
        else
            wall_thread_free(thread);
    }
    wall->threads.count = kept;
}

static void end_thread(struct wall_process *wall, struct wall_thread *thread, int64_t now)
{
    int64_t until_ns = wall->looked_ns;
    if (is_long_gap(thread->account.process, now)) {
        until_ns = thread->ended_ns ?: thread->is_listed ? now : (until_ns + now) / 2;
        thread->is_asleep |= !thread->was_seen;
    }
    wall_thread_close(thread, until_ns);
    thread->has_ended = true;
    thread->checked_ns = now;
    wall->n_lingering++;
    wall->list_until_ns = now + CHURN_NS;
}

static bool is_idle(const struct wall_thread *thread, int64_t now)
{
    const uint64_t period_ns = thread->account.process->collector->settings.wall_period_ns;
    return thread->is_asleep && thread->unbooked_cpu_ns == 0 &&
           now - thread->changed_ns > IDLE_AFTER_PERIODS * (int64_t)period_ns;
}

/* Whether the active threads account for all the CPU time of the last looks, to the nanosecond.
 * Then no other has run, begun or ended; and if each has had its turn since, none needs one. */
static bool are_others_still(struct process *process, size_t stride, int64_t now)
{
    struct wall_process *const wall = process->wall;
    size_t n_active = 0;
    vec_for_each (thread, &wall->threads)
        n_active += !is_idle(*thread, now);
    const bool is_worth_it =
        n_active * IDLE_THREADS_PER_ACTIVE < wall->threads.count && now >= wall->list_until_ns;
    int64_t uncounted_ns = 0;
    for (size_t i = 0; is_worth_it && i < wall->threads.count; i++) {
        const struct wall_thread *thread = wall->threads.items[i];
        struct remote_schedule schedule = thread->schedule;
        if (!is_idle(thread, now))
            remote_thread_schedule(process->pid, thread->tid, &thread->files, &schedule);
        uncounted_ns -= (int64_t)schedule.run_ns;
    }
    uncounted_ns += is_worth_it ? process_read_cpu_ns(process) : 0;
    wall->n_still_looks =
        is_worth_it && uncounted_ns == wall->uncounted_ns ? wall->n_still_looks + 1 : 0;
    wall->uncounted_ns = uncounted_ns;
    return wall->n_still_looks >= stride;
}

/* Idle threads take turns, one in `stride` at each look. With a stride of 0, none has run. */
static void look_at_threads(struct wall_process *wall, size_t stride, int64_t now)
{
    bool any_in_doubt = false;
    for (size_t i = 0; i < wall->threads.count; i++) {
        struct wall_thread *const thread = wall->threads.items[i];
        if (thread->has_ended)
            continue;
        if (thread->checked_ns < wall->all_checked_ns)
            thread->checked_ns = wall->all_checked_ns;
        if (stride == 0 && is_idle(thread, now))
            thread->checked_ns = now;
        const bool may_have_run = !thread->is_asleep || thread->checked_ns < wall->cpu_moved_ns;
        const bool has_turn =
            !is_idle(thread, now) || (stride > 0 && (i + wall->n_looks) % stride == 0);
        if (!thread->is_listed || (may_have_run && has_turn && !wall_thread_look(thread)))
            end_thread(wall, thread, now);
        else
            any_in_doubt |= !thread->is_asleep || thread->checked_ns < wall->cpu_moved_ns;
    }
    if (!any_in_doubt)
        wall->all_checked_ns = now;
}

static void look(struct process *process, bool at_all)
{
    struct wall_process *const wall = process->wall;
    if (!process_remote(process))
        return;
    if (wall->library_kb != process->library_kb)
        remote_libraries_changed(process->remote);
    wall->library_kb = process->library_kb;

    const int64_t now = clock_ns(CLOCK_MONOTONIC);
    size_t stride = at_all ? 1 : 1 + wall->threads.count / IDLE_THREADS_PER_LOOK;
    if (process_cpu_ns(process) != wall->cpu_ns || process->cpu_ns == 0) {
        wall->cpu_ns = process->cpu_ns;
        wall->cpu_moved_ns = now;
        if (!at_all && are_others_still(process, stride, now))
            stride = 0;
        else if (now < wall->list_until_ns || !has_as_many_threads(process))

            list_threads(process, now);
    }
    hand_out_news(process, now);
    if (wall->all_checked_ns >= wall->cpu_moved_ns)
        wall->all_checked_ns = now;
    else
        look_at_threads(wall, stride, now);
    drop_ended_threads(wall, now);
    wall->n_looks++;
    wall->looked_ns = now;
}

void wall_look(struct process *process)
{
    if (wall_of(process))
        look(process, false);
}

/* For a process that has ended before its first look. One's samples may stand for more than its
 * life, so several are added up. */
static void pay_short_life(struct process *process)
{
    struct wall_sampler *const sampler = &process->collector->wall;
    if (sampler->next_look_ns == INT64_MAX)
        return;
    sampler->short_lives_ns += clock_ns(CLOCK_MONOTONIC) - process->started_ns;
    for (size_t i = 0; process->wall && i < process->wall->samples.count; i++)
        sampler->short_lives_ns -= process->wall->samples.items[i].ns;
    if (sampler->short_lives_ns < (int64_t)process->collector->settings.wall_period_ns)
        return;
    pay_unseen(process, (struct wall_account){.thread_name = process->name,
                                              .asleep_ns = sampler->short_lives_ns});
    sampler->short_lives_ns = 0;
}

void wall_settle(struct process *process)
{
    if (process->has_ended && (!process->wall || process->wall->n_looks == 0))
        pay_short_life(process);
    struct wall_process *const wall = process->has_ended ? process->wall : wall_of(process);
    if (!wall)
        return;
    if (process->has_ended)
        hand_out_news(process, clock_ns(CLOCK_MONOTONIC));
    else
        look(process, true);
    const int64_t now = clock_ns(CLOCK_MONOTONIC);
    vec_for_each (thread, &wall->threads) {
        if ((*thread)->has_ended)
            continue;
        if (process->has_ended)
            wall_thread_close(*thread, (*thread)->ended_ns ?: now);
        else
            wall_thread_settle(*thread, now);
    }
}

void wall_forget(struct process *process)
{
    struct wall_process *const wall = process->wall;
    if (!wall)
        return;
    process->collector->wall.n_ended_denied += process->was_denied;
    vec_for_each (thread, &wall->threads)
        wall_thread_free(*thread);
    vec_for_each (sample, &wall->samples)
        wall_stack_free(&sample->stack);
    vec_free(&wall->threads);
    vec_free(&wall->samples);

    free(wall);
    process->wall = NULL;
}
