#include "collect/wall/thread.h"

#include "base/clock.h"
#include "collect/collector.h"
#include "collect/cpu_account.h"
#include "remote/labels.h"
#include "remote/thread_stop.h"

#include <errno.h>
#include <signal.h>
#include <sys/param.h>
#include <unistd.h>

#define QUIET_AFTER_NS NS_PER_SECOND

enum {
    STATUS_BYTES = 16384,
    TRIES_FOR_A_STACK = 3,
    BUSY_AFTER_CHANGES = 4,
    GLANCES_PER_STATUS = 7,
    BUSY_AFTER_SAMPLES = 32,
    SAMPLES_LOST_PER_GAP = 8, /* Of half a period. */
    /* Looks cannot follow a thread that wakes more often than this in a period. */
    FOLLOWED_RUNS = 4,
};

struct status {
    uint32_t name;
    char state;
    int64_t n_sleeps; /* -1 if unknown. */
};

/* The kernel escapes line breaks in the name, so no key can be forged. */
static const char *value_of(const char *text, const char *key)
{
    const char *found = strstr(text, key);
    return found ? found + strlen(key) : NULL;
}

/* When a process exits, the kernel sends SIGKILL to each of its other threads. */
static bool is_exiting(const char *text)
{
    const char *pending = value_of(text, "\nSigPnd:\t");
    return !strstr(text, "\nVmSize:") ||
           (pending && (strtoull(pending, NULL, 16) >> (SIGKILL - 1) & 1));
}

/* Fails also for a thread that is exiting. */
static bool read_status(const struct wall_thread *thread, struct status *status)
{
    const struct process *process = thread->account.process;
    char text[STATUS_BYTES];
    if (remote_thread_read(process->pid, thread->tid, &thread->files, REMOTE_STATUS, text,
                           sizeof text) <= 0)
        return false;
    const char *name = value_of(text, "Name:\t");
    const char *state = value_of(text, "\nState:\t");
    const char *sleeps = value_of(text, "\nvoluntary_ctxt_switches:\t");
    if (!name || !state || is_exiting(text))
        return false;
    *status = (struct status){.name = collector_name(process->collector, name, strcspn(name, "\n")),
                              .state = *state,
                              .n_sleeps = sleeps ? strtoll(sleeps, NULL, 10) : -1};
    return true;
}

bool wall_thread_is_alive(const struct wall_thread *thread)
{
    return read_status(thread, &(struct status){0});
}

/* All 0 if the kernel keeps no counts, or the thread is gone. */
static struct remote_schedule read_schedule(const struct wall_thread *thread)
{
    struct remote_schedule schedule;
    remote_thread_schedule(thread->account.process->pid, thread->tid, &thread->files, &schedule);
    return schedule;
}

static void keep_file(struct wall_thread *thread, enum remote_file file)
{
    const struct process *process = thread->account.process;
    size_t *const spare = &process->collector->wall.spare_descriptors;
    if (*spare > 0)
        thread->files.fds[file] = remote_thread_open(process->pid, thread->tid, file);
    *spare -= thread->files.fds[file] >= 0;
}

static void close_file(struct wall_thread *thread, enum remote_file file)
{
    if (thread->files.fds[file] < 0)
        return;
    close(thread->files.fds[file]);
    thread->files.fds[file] = -1;
    thread->account.process->collector->wall.spare_descriptors++;
}

static void note_change(struct wall_thread *thread)
{
    if (thread->n_changes < BUSY_AFTER_CHANGES && ++thread->n_changes == BUSY_AFTER_CHANGES) {
        keep_file(thread, REMOTE_STATUS);
        keep_file(thread, REMOTE_SYSCALL);
    }
}

static void note_quiet(struct wall_thread *thread)
{
    thread->n_changes = 0;
    close_file(thread, REMOTE_STATUS);
    close_file(thread, REMOTE_SYSCALL);
}

struct wall_thread *wall_thread_new(struct process *process, pid_t tid, int64_t since_ns)
{
    struct wall_thread *const thread = malloc(sizeof *thread);
    if (!thread)
        return NULL;
    *thread = (struct wall_thread){.tid = tid,
                                   .inner_tid = process->pid == process->inner_pid
                                                    ? tid
                                                    : remote_thread_inner_id(process->pid, tid),
                                   .files = {{-1, -1, -1}},
                                   .booked_ns = since_ns,
                                   .account.process = process};
    thread->account.inner_tid = thread->inner_tid;
    thread->account.busy_until_ns = thread->account.ran_ns = since_ns;
    keep_file(thread, REMOTE_SCHEDSTAT);
    return thread;
}

void wall_thread_free(struct wall_thread *thread)
{
    for (enum remote_file file = 0; file < REMOTE_FILES; file++)
        close_file(thread, file);
    wall_account_free(&thread->account);
    free(thread);
}

static bool is_busy(const struct wall_thread *thread)
{
    return thread->n_close_samples >= BUSY_AFTER_SAMPLES;
}

/* Whether the last look found it asleep, after its last CPU sample. */
static bool was_seen_in_gap(const struct wall_thread *thread)
{
    return thread->is_asleep && thread->sampled_ns <= thread->changed_ns;
}

/* For a gap after its last CPU sample, once it is over. */
static void note_gap(struct wall_thread *thread, int64_t gap_ns)
{
    struct collector *const collector = thread->account.process->collector;
    if (!is_busy(thread) || !wall_is_stall(&thread->account, gap_ns))
        return;
    if (was_seen_in_gap(thread))
        collector_expect_change(collector, UNSTEADY_AFTER_STALL_NS);
    else
        thread->account.has_unseen_stall |= collector->wall.is_slowed;
}

void wall_thread_add_sample(struct wall_thread *thread, struct wall_cpu_sample *sample)
{
    const int64_t period_ns = (int64_t)thread->account.process->collector->settings.wall_period_ns;
    const int64_t gap_ns = sample->time_ns - thread->sampled_ns - sample->ns;
    note_gap(thread, gap_ns);
    if (was_seen_in_gap(thread) && sample->time_ns > thread->changed_ns &&
        !wall_is_stall(&thread->account, gap_ns))
        thread->is_known_nap = true;
    /* A thread that misses a few ticks is still busy. */
    const int64_t lost = MAX(gap_ns, 0) * 2 / period_ns * SAMPLES_LOST_PER_GAP;
    thread->n_close_samples =
        (uint8_t)(lost > 0 ? MAX(thread->n_close_samples - lost, 0)
                           : MIN(thread->n_close_samples + 1, 2 * BUSY_AFTER_SAMPLES));
    thread->sampled_ns = sample->time_ns;
    thread->unbooked_cpu_ns += sample->ns;
    if (!thread->was_seen)
        thread->account.thread_name = sample->thread_name;
    if (!vec_push(&thread->account.samples, *sample))
        wall_stack_free(&sample->stack);
}

static const char *sleeping_state(char letter)
{
    if (letter == 'D')
        return "disk wait";
    return letter == 'T' || letter == 't' ? "stopped" : "sleeping";
}

/* Each line is like "[<0>] do_select+0x5a1/0x7c0". */
static void add_kernel_stack(const struct process *process, pid_t tid, frame_vec *stack)
{
    char text[STATUS_BYTES];
    remote_thread_file(process->pid, tid, "stack", text, sizeof text);
    for (const char *at = text; (at = strstr(at, "] "));) {
        at += strlen("] ");
        if (at[strcspn(at, "+\n")] == '+')
            (void)vec_push(stack,
                           ((struct frame){collector_name(process->collector, at, strcspn(at, "+")),
                                           0, FRAME_KERNEL}));
    }
}

static uint64_t hash_stack(const frame_vec *stack)
{
    return stack->count ? hash_bytes(stack->items, stack->count * sizeof *stack->items) : 0;
}

/* `sleeper` is NULL where the kernel denies access. */
static void keep_sleeping_stack(struct wall_account *account, pid_t tid, char state,
                                const struct remote_sleeper *sleeper,
                                const struct label_text *labels)
{
    struct process *const process = account->process;
    frame_vec *const stack = &account->sleeping_stack.frames;
    free(account->sleeping_stack.labels);
    account->sleeping_stack.labels =
        sleeper ? label_set_copy(collector_labels(process->collector, labels->bytes, labels->size))
                : NULL;
    account->sleeping_state = sleeping_state(state);
    account->sleeping_call = sleeper ? remote_call_name(sleeper->call.number) : NULL;
    stack->count = 0;
    if (!sleeper) {
        (void)vec_push(stack, collector_frame(process->collector, "[stack not readable]"));
        return;
    }
    struct frame frames[PROCESS_MAX_FRAMES];
    if (process->collector->settings.has_kernel_frames)
        add_kernel_stack(process, tid, stack);
    (void)vec_append(stack, frames, process_take_stack(process, &sleeper->stack, frames));
}

/* What the kernel did not count as running or runnable was spent asleep; unless the thread never
 * slept, when it is a wait not yet booked, or time that a hypervisor took. */
static void book(struct wall_thread *thread, const struct remote_schedule *schedule, bool has_slept,
                 int64_t now)
{
    const int64_t elapsed_ns = now - thread->booked_ns;
    int64_t run_ns = (int64_t)(schedule->run_ns - thread->schedule.run_ns);
    int64_t wait_ns = (int64_t)(schedule->runnable_ns - thread->schedule.runnable_ns);
    if (schedule->n_runs == 0 || run_ns < 0 || wait_ns < 0) { /* There are no counts. */
        run_ns = thread->unbooked_cpu_ns;
        wait_ns = 0;
    } else if (!thread->was_seen && run_ns + wait_ns > elapsed_ns) { /* From before an exec. */
        run_ns = thread->unbooked_cpu_ns < elapsed_ns ? thread->unbooked_cpu_ns : elapsed_ns;
        wait_ns = wait_ns < elapsed_ns - run_ns ? wait_ns : elapsed_ns - run_ns;
    }
    struct wall_account *const account = &thread->account;
    const struct collector *collector = account->process->collector;
    thread->wakes_often =
        (schedule->n_runs - thread->schedule.n_runs) * collector->settings.wall_period_ns >
        FOLLOWED_RUNS * (uint64_t)(now - thread->checked_ns);
    account->look_weight = collector->wall.weight;
    account->running_ns += run_ns;
    thread->unsampled_ns += run_ns;
    account->runnable_ns += wait_ns;
    if (has_slept)
        wall_owe_sleep(account, elapsed_ns - run_ns - wait_ns, thread->booked_ns, now);
    else if (thread->was_seen)
        account->runnable_ns += elapsed_ns - run_ns - wait_ns;
    account->has_unseen_stall = false;
    thread->schedule = *schedule;
    thread->unbooked_cpu_ns = 0;
    thread->booked_ns = thread->checked_ns = thread->changed_ns = account->ran_ns = now;
}

/* Returns false if the thread has run since its stack was read, and may have changed them. */
static bool read_labels(struct wall_thread *thread, const struct remote_sleeper *sleeper,
                        struct label_text *labels)
{
    struct process *const process = thread->account.process;
    const uint64_t offset = process->labels_offset;
    labels->size = 0;
    if (offset == 0)
        return true;
    const bool is_read = remote_labels_read(thread->tid, offset, &thread->pointer, labels);
    if (read_schedule(thread).n_runs != sleeper->schedule.n_runs)
        return false;
    process->collector->unread_labels += !is_read;
    return true;
}

/* Fills `status` always, and `sleeper` and `labels` for REMOTE_OK. */
static enum remote_result observe(struct wall_thread *thread, struct status *status,
                                  struct remote_sleeper *sleeper, struct label_text *labels)
{
    enum remote_result result = REMOTE_RUNNING;
    for (int i = 0; i < TRIES_FOR_A_STACK && result == REMOTE_RUNNING; i++) {
        if (!read_status(thread, status))
            return REMOTE_GONE;
        if (status->state == 'R')
            break;
        result = remote_read_sleeper(thread->account.process->remote, thread->tid, &thread->files,
                                     sleeper);
        if (result == REMOTE_OK && !read_labels(thread, sleeper, labels))
            result = REMOTE_RUNNING;
    }
    /* A thread that began to exit meanwhile is denied too. */
    return result == REMOTE_DENIED && !wall_thread_is_alive(thread) ? REMOTE_GONE : result;
}

/* Where there are no perf events. A running thread shows its stack only if it is stopped. */
static void sample_cpu(struct wall_thread *thread, bool is_running)
{
    static struct remote_sleeper stopped;
    struct process *const process = thread->account.process;
    struct collector *const collector = process->collector;
    const int64_t periods = thread->unsampled_ns / (int64_t)collector->settings.cpu_period_ns;
    struct frame frames[PROCESS_MAX_FRAMES];
    struct sample sample = process_sample(process, &kind_cpu);
    bool is_asleep = false;
    if (periods == 0 || (collector->outside.may_stop_threads &&
                         (!is_running ||
                          thread_stop_and_read(process->remote, process->pid, thread->tid, &stopped,
                                               &is_asleep) != REMOTE_OK ||
                          is_asleep)))
        return;
    frames[0] = collector_frame(collector, "[not caught running]");
    sample.frames = frames;
    sample.n_frames = collector->outside.may_stop_threads
                          ? process_take_stack(process, &stopped.stack, frames)
                          : 1;
    sample.time_ns = thread->booked_ns;
    sample.tid = thread->tid;
    sample.thread_name = thread->account.thread_name;
    thread->unsampled_ns -= periods * (int64_t)collector->settings.cpu_period_ns;
    cpu_account_add(process, &sample, periods);
}

/* For a thread that is running now as at the last look, which spares the costly status file. That
 * would only say whether it has slept, and so the last answer stands if it suits the counts. */
static bool glance(struct wall_thread *thread, const struct remote_schedule *schedule, int64_t now)
{
    const struct process *process = thread->account.process;
    const int64_t elapsed_ns = now - thread->booked_ns;
    const int64_t counted_ns = (int64_t)(schedule->run_ns - thread->schedule.run_ns +
                                         schedule->runnable_ns - thread->schedule.runnable_ns);
    const bool has_switched = schedule->n_runs != thread->schedule.n_runs;
    if (thread->glances_left == 0 || schedule->n_runs == 0 ||
        process->cpu_source == CPU_FROM_LOOKS ||
        (has_switched && !thread->has_slept && counted_ns < elapsed_ns - elapsed_ns / 8) ||
        remote_thread_call(process->pid, thread->tid, &thread->files, &(struct remote_call){0}) !=
            REMOTE_RUNNING)
        return false;
    thread->glances_left--;
    note_gap(thread, now - thread->sampled_ns);
    book(thread, schedule, has_switched && thread->has_slept, now);
    wall_pay_samples(&thread->account);
    return true;
}

/* A busy thread's naps are seldom caught, and mount up. A stall is sure to be caught, and must not
 * be given them. So they wait until its CPU samples have shown which of the two a look has found.
 */
static void put_off_naps(struct wall_thread *thread, int64_t ns)
{
    const int64_t period_ns = (int64_t)thread->account.process->collector->settings.wall_period_ns;
    thread->naps_ns = thread->was_busy && !thread->is_known_nap && ns >= period_ns / 2 ? ns : 0;
}

static void pay_naps(struct wall_thread *thread)
{
    if (thread->naps_ns == 0)
        return;
    if (!thread->is_known_nap)
        wall_pay_unseen_sleep(&thread->account, thread->naps_ns);
    wall_pay_sleep(&thread->account, thread->account.asleep_ns);
    thread->naps_ns = 0;
}

bool wall_thread_look(struct wall_thread *thread)
{
    static struct remote_sleeper sleeper;
    struct wall_account *const account = &thread->account;
    const struct remote_schedule schedule = read_schedule(thread);
    const int64_t now = clock_ns(CLOCK_MONOTONIC);
    if (thread->is_asleep && schedule.n_runs > 0 &&
        memcmp(&schedule, &thread->schedule, sizeof schedule) == 0) {
        struct collector *const collector = account->process->collector;
        if (thread->wakes_often &&
            now - thread->changed_ns >= (int64_t)collector->settings.wall_period_ns / 2) {
            thread->wakes_often = false;
            collector_expect_change(collector, UNSTEADY_NS);
        }
        thread->checked_ns = now;
        if (now - thread->changed_ns > QUIET_AFTER_NS)
            note_quiet(thread);
        return true;
    }
    note_change(thread);
    pay_naps(thread);
    if (glance(thread, &schedule, now))
        return true;

    struct status status;
    struct label_text labels;
    errno = 0;
    const enum remote_result result = observe(thread, &status, &sleeper, &labels);
    if (result == REMOTE_GONE) /* If it is the agent that ran short, a later look books the time. */
        return errno == EMFILE || errno == ENFILE || errno == ENOMEM;
    struct process *const process = account->process;
    if (result == REMOTE_DENIED && !process->was_denied && process->collector->wall.n_denied++ == 0)
        remote_explain_denial(process->pid, &process->collector->wall.first_denial);
    process->was_denied |= result == REMOTE_DENIED;
    const bool is_asleep = result != REMOTE_RUNNING;
    /* Nothing says when a new thread began, so the first look at one stands for the interval. */
    const bool has_slept =
        is_asleep || thread->is_asleep ||
        (thread->was_seen && (status.n_sleeps != thread->n_sleeps || status.n_sleeps < 0));
    const int64_t certain_ns = thread->checked_ns - thread->booked_ns;
    const int64_t naps_ns = account->asleep_ns;
    if (!is_asleep)
        note_gap(thread, now - thread->sampled_ns);
    book(thread, &schedule, has_slept, now);

    /* Two sleeping stacks share the time in which the thread went from one to the other. */
    if (thread->is_asleep)
        wall_pay_sleep(account,
                       is_asleep ? (certain_ns + account->asleep_ns) / 2 : account->asleep_ns);
    account->thread_name = status.name;
    if (is_asleep) {
        const uint64_t last_stack = hash_stack(&account->sleeping_stack.frames);
        keep_sleeping_stack(account, thread->tid, status.state,
                            result == REMOTE_OK ? &sleeper : NULL, &labels);
        if (hash_stack(&account->sleeping_stack.frames) != last_stack) {
            thread->is_known_nap = false;
            if (!thread->wakes_often)
                collector_expect_change(process->collector, UNSTEADY_NS);
        }
        thread->was_busy = is_busy(thread);
        put_off_naps(thread, naps_ns);
        if (thread->naps_ns == 0)
            wall_pay_sleep(account, account->asleep_ns);
    }
    wall_pay_samples(account);
    thread->n_sleeps = status.n_sleeps;
    thread->has_slept = has_slept;
    thread->glances_left =
        is_asleep || thread->n_changes < BUSY_AFTER_CHANGES ? 0 : GLANCES_PER_STATUS;

    thread->is_asleep = is_asleep;
    thread->was_seen = true;
    if (process->cpu_source == CPU_FROM_LOOKS)
        sample_cpu(thread, !is_asleep);
    else
        thread->unsampled_ns = 0;
    return true;
}

void wall_thread_settle(struct wall_thread *thread, int64_t until_ns)
{
    if (!thread->is_asleep)
        put_off_naps(thread, thread->account.asleep_ns);
    pay_naps(thread);
    if (thread->is_asleep && until_ns > thread->booked_ns) {
        wall_owe_sleep(&thread->account, until_ns - thread->booked_ns, thread->booked_ns, until_ns);
        thread->booked_ns = thread->checked_ns = until_ns;
    }
    wall_pay_all(&thread->account);
}

/* The kernel's counts went with the thread, so its CPU samples stand for its last moments. */
void wall_thread_close(struct wall_thread *thread, int64_t until_ns)
{
    thread->account.running_ns += thread->unbooked_cpu_ns;
    thread->booked_ns += thread->unbooked_cpu_ns;
    thread->unbooked_cpu_ns = 0;
    wall_thread_settle(thread, until_ns);
}
