#include "collect/wall/account.h"

#include <sys/param.h>

#define NOT_CAUGHT_ASLEEP "[not caught asleep]"

/* A thread that is never caught asleep has its oldest gaps joined beyond these. */
enum { MAX_GAPS = 64, STALL_PERIODS = 2 };

static struct sample sample_or_stand_in(const struct wall_account *account,
                                        const struct wall_stack *stack, const char *name,
                                        struct frame *stand_in)
{
    const struct process *process = account->process;
    struct sample sample = process_sample(process, &kind_wall);
    sample.frames = stack->frames.items;
    sample.n_frames = stack->frames.count;
    sample.tid = account->inner_tid;
    sample.thread_name = account->thread_name;
    sample.labels = stack->labels;
    if (sample.n_frames == 0) {
        *stand_in = collector_frame(process->collector, name);
        sample.frames = stand_in;
        sample.n_frames = 1;
    }
    return sample;
}

struct sample wall_running_sample(const struct wall_account *account, struct frame *stand_in)
{
    return sample_or_stand_in(account, &account->running_stack, "[not caught running]", stand_in);
}

struct sample wall_sleeping_sample(const struct wall_account *account, struct frame *stand_in)
{
    return sample_or_stand_in(account, &account->sleeping_stack, NOT_CAUGHT_ASLEEP, stand_in);
}

static struct sample unseen_sleep_sample(const struct wall_account *account, struct frame *stand_in)
{
    return sample_or_stand_in(account, &(struct wall_stack){0}, NOT_CAUGHT_ASLEEP, stand_in);
}

/* Returns what was paid. The count is the thread's time in periods, with the remainder carried.
 * `weight` is for time that has its stack from rare looks, and otherwise 1. */
static int64_t pay(struct wall_account *account, struct sample sample, const char *state,
                   const char *call, int64_t weight, int64_t ns)
{
    if (ns <= 0)
        return 0;
    struct collector *const collector = account->process->collector;
    struct tag tags[3] = {collector_text_tag(collector, "state", state)};
    size_t n_tags = 1;
    if (call)
        tags[n_tags++] = collector_text_tag(collector, "syscall", call);
    if (weight > 1)
        tags[n_tags++] = collector_weight_tag(collector, weight);
    sample.tags = collector_tags(collector, tags, n_tags);

    const int64_t period = (int64_t)collector->settings.wall_period_ns;
    const int64_t rounded_ns = account->paid_ns + period / 2;
    sample.values[0] = (rounded_ns + ns) / period - rounded_ns / period;
    sample.values[1] = ns;
    account->paid_ns += ns;
    sink_add(collector->sink, &sample);
    return ns;
}

/* The stretch ends at `end_ns`, and joins the last if it nearly reaches it. */
static void pay_busy(struct wall_account *account, int64_t running_ns, int64_t runnable_ns,
                     int64_t end_ns)
{
    struct frame stand_in;
    struct sample sample = wall_running_sample(account, &stand_in);
    const int64_t busy_ns = MAX(running_ns, 0) + MAX(runnable_ns, 0);
    const int64_t room_ns = end_ns - account->busy_until_ns;
    sample.time_ns = end_ns;
    sample.length_ns = room_ns > 0 && room_ns < busy_ns + busy_ns / 2 ? room_ns : busy_ns;
    account->running_ns -= pay(account, sample, "running", NULL, 1, running_ns);
    account->runnable_ns -= pay(account, sample, "runnable", NULL, 1, runnable_ns);
    account->busy_until_ns = MAX(account->busy_until_ns, end_ns);
}

/* How much of the time until a sample was not spent on what it stands for. */
static int64_t gap_before(const struct wall_cpu_sample *sample, int64_t since_ns)
{
    return sample->time_ns - since_ns - sample->ns;
}

/* A wait for a CPU goes mostly to the sample that ends the gap which it left. */
static double waiting_weight(const struct wall_account *account, size_t index)
{
    const struct wall_cpu_sample *const sample = &account->samples.items[index];
    const int64_t since_ns = index > 0 ? sample[-1].time_ns : account->busy_until_ns;
    const int64_t gap_ns = MIN(gap_before(sample, since_ns), account->runnable_ns);
    return (double)MAX(gap_ns, 0) + (double)sample->ns / 4;
}

void wall_pay_samples(struct wall_account *account)
{
    const size_t count = account->samples.count;
    double weights[2] = {0};
    for (size_t i = 0; i < count; i++) {
        account->samples.items[i].waiting = waiting_weight(account, i);
        weights[0] += (double)account->samples.items[i].ns;
        weights[1] += account->samples.items[i].waiting;
    }
    vec_for_each (sample, &account->samples) {
        const bool is_last = sample == account->samples.items + count - 1;
        wall_stack_free(&account->running_stack);
        account->running_stack = sample->stack;
        pay_busy(
            account,
            (int64_t)((double)account->running_ns *
                      (is_last ? 1 : (double)sample->ns / weights[0])),
            (int64_t)((double)account->runnable_ns * (is_last ? 1 : sample->waiting / weights[1])),
            sample->time_ns);
        weights[0] -= (double)sample->ns;
        weights[1] -= sample->waiting;
    }
    account->samples.count = 0;
}

static void add_gap(struct wall_account *account, struct wall_gap gap)
{
    if (gap.asleep_ns > 0 && gap.end_ns > gap.start_ns)
        (void)vec_push(&account->gaps, gap);
}

/* Adds the gaps between the samples, each with all the time that they leave. A run of short ones is
 * one gap, since a thread that keeps waking cannot be placed more finely. */
static void find_gaps(struct wall_account *account, int64_t start_ns, int64_t end_ns)
{
    struct wall_gap run = {start_ns, start_ns, 0};
    vec_for_each (sample, &account->samples) {
        if (sample->time_ns <= run.end_ns || sample->time_ns > end_ns)
            continue;
        const int64_t gap_ns = gap_before(sample, run.end_ns);
        if (gap_ns >= sample->ns) {
            add_gap(account, run);
            add_gap(account, (struct wall_gap){run.end_ns, run.end_ns + gap_ns, gap_ns});
            run = (struct wall_gap){sample->time_ns, sample->time_ns, 0};
        } else {
            run = (struct wall_gap){run.start_ns, sample->time_ns, run.asleep_ns + gap_ns};
        }
    }
    const int64_t period_ns = (int64_t)account->process->collector->settings.cpu_period_ns;
    if (end_ns - run.end_ns >= 2 * period_ns || run.end_ns == run.start_ns) {
        add_gap(account, run);
        run = (struct wall_gap){run.end_ns, end_ns, end_ns - run.end_ns};
    } else {
        run = (struct wall_gap){run.start_ns, end_ns,
                                MAX(run.asleep_ns + (end_ns - run.end_ns) / 2, 1)};
    }
    add_gap(account, run);
}

static void remove_oldest_gaps(struct wall_account *account, size_t count)
{
    account->gaps.count -= count;
    if (count > 0)
        memmove(account->gaps.items, account->gaps.items + count,
                account->gaps.count * sizeof *account->gaps.items);
}

bool wall_is_stall(const struct wall_account *account, int64_t gap_ns)
{
    return gap_ns >= STALL_PERIODS * (int64_t)account->process->collector->settings.wall_period_ns;
}

/* The next stack to be seen would most likely not be theirs. */
static void pay_unseen_stalls(struct wall_account *account, size_t first)
{
    struct frame stand_in;
    struct sample sample = unseen_sleep_sample(account, &stand_in);
    size_t kept = first;
    for (size_t i = first; i < account->gaps.count; i++) {
        const struct wall_gap gap = account->gaps.items[i];
        sample.time_ns = gap.end_ns;
        sample.length_ns = gap.end_ns - gap.start_ns;
        if (wall_is_stall(account, sample.length_ns) && gap.asleep_ns > sample.length_ns / 2) {
            account->asleep_ns -= pay(account, sample, "sleeping", NULL, 1, gap.asleep_ns);
            collector_expect_change(account->process->collector, UNSTEADY_AFTER_STALL_NS);
        } else {
            account->gaps.items[kept++] = gap;
        }
    }
    account->gaps.count = kept;
}

void wall_owe_sleep(struct wall_account *account, int64_t ns, int64_t start_ns, int64_t end_ns)
{
    account->asleep_ns += ns;
    size_t n_joined = 0;
    for (struct wall_gap *gap = account->gaps.items; account->gaps.count - n_joined > MAX_GAPS;
         gap++, n_joined++)
        gap[1] = (struct wall_gap){gap->start_ns, gap[1].end_ns, gap->asleep_ns + gap[1].asleep_ns};
    remove_oldest_gaps(account, n_joined);

    int64_t unplaced_ns = account->asleep_ns;
    vec_for_each (gap, &account->gaps)
        unplaced_ns -= gap->asleep_ns;
    while (unplaced_ns < 0 && account->gaps.count > 0) {
        struct wall_gap *const newest = &account->gaps.items[account->gaps.count - 1];
        const int64_t taken_ns = MIN(-unplaced_ns, newest->asleep_ns);
        unplaced_ns += taken_ns;
        account->gaps.count -= (newest->asleep_ns -= taken_ns) == 0;
    }
    const size_t first = account->gaps.count;
    if (unplaced_ns > 0)
        find_gaps(account, start_ns, end_ns);
    int64_t room_ns = 0;
    for (size_t i = first; i < account->gaps.count; i++)
        room_ns += account->gaps.items[i].asleep_ns;
    for (size_t i = first; i < account->gaps.count; i++) {
        int64_t *const own_ns = &account->gaps.items[i].asleep_ns;
        const double share = (double)*own_ns / (double)room_ns;
        room_ns -= *own_ns;
        *own_ns = room_ns > 0 ? (int64_t)((double)unplaced_ns * share) : unplaced_ns;
        unplaced_ns -= *own_ns;
    }
    if (account->has_unseen_stall)
        pay_unseen_stalls(account, first);
}

static void pay_oldest_sleep(struct wall_account *account, struct sample sample, const char *state,
                             const char *call, int64_t ns)
{
    size_t n_paid = 0;
    for (ns = MIN(ns, account->asleep_ns); ns > 0;) {
        struct wall_gap unplaced = {account->ran_ns - ns, account->ran_ns, ns};
        struct wall_gap *const gap =
            n_paid < account->gaps.count ? &account->gaps.items[n_paid] : &unplaced;
        const int64_t part_ns = MIN(ns, gap->asleep_ns);
        sample.length_ns = gap->end_ns - gap->start_ns;
        if (part_ns < gap->asleep_ns)
            sample.length_ns =
                (int64_t)((double)sample.length_ns * (double)part_ns / (double)gap->asleep_ns) ?: 1;
        sample.time_ns = gap->start_ns += sample.length_ns;
        pay(account, sample, state ?: "sleeping", call, account->look_weight, part_ns);
        account->asleep_ns -= part_ns;
        ns -= part_ns;
        n_paid += (gap->asleep_ns -= part_ns) == 0 && gap != &unplaced;
    }
    remove_oldest_gaps(account, n_paid);
}

void wall_pay_sleep(struct wall_account *account, int64_t ns)
{
    struct frame stand_in;
    pay_oldest_sleep(account, wall_sleeping_sample(account, &stand_in), account->sleeping_state,
                     account->sleeping_call, ns);
}

void wall_pay_unseen_sleep(struct wall_account *account, int64_t ns)
{
    struct frame stand_in;
    pay_oldest_sleep(account, unseen_sleep_sample(account, &stand_in), NULL, NULL, ns);
}

void wall_pay_all(struct wall_account *account)
{
    wall_pay_samples(account);
    pay_busy(account, account->running_ns, account->runnable_ns, account->ran_ns);
    wall_pay_sleep(account, account->asleep_ns);
}

void wall_stack_free(struct wall_stack *stack)
{
    vec_free(&stack->frames);
    free(stack->labels);
    stack->labels = NULL;
}

void wall_account_free(struct wall_account *account)
{
    vec_for_each (sample, &account->samples)
        wall_stack_free(&sample->stack);
    vec_free(&account->samples);
    vec_free(&account->gaps);
    wall_stack_free(&account->running_stack);
    wall_stack_free(&account->sleeping_stack);
}
