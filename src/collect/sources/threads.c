/* threads.c: the source of `wall` and `threads`, which looks at each thread through /proc. */
#include "collect/sources/source.h"
#include "collect/wall/process.h"

/* A running thread shows its latest CPU sample. */
static void add_thread(const struct wall_thread *thread, struct sink sink)
{
    const struct wall_account *account = &thread->account;
    struct collector *const collector = account->process->collector;
    struct frame stand_in;
    struct sample sample = thread->is_asleep ? wall_sleeping_sample(account, &stand_in)
                                             : wall_running_sample(account, &stand_in);
    const struct tag tags[] = {
        {.key = collector_name(collector, "tid", sizeof "tid"), .number = thread->tid},
        collector_text_tag(collector, "state",
                           thread->is_asleep ? account->sleeping_state : "running")};
    sample.kind = &kind_threads;
    sample.tags = collector_tags(collector, tags, ARRAY_COUNT(tags));
    sample.values[0] = 1;
    sink_add(sink, &sample);
}

/* Wall time reaches the collector's sink as it is paid, between windows too. The threads of a
 * process that has ended are as last seen. */
static void read_kind(struct process *process, const struct kind *kind, enum reading reading,
                      struct sink sink)
{
    (void)reading;
    if (kind == &kind_wall || (kind == &kind_threads && !process->has_ended))
        wall_settle(process);
    if (kind != &kind_threads || !process->wall)
        return;
    vec_for_each (thread, &process->wall->threads)
        if ((*thread)->was_seen && (process->has_ended || !(*thread)->has_ended))
            add_thread(*thread, sink);
}

/* A running thread is shown with its latest sample, which would soon be long out of date. */
static void want(struct process *process, uint64_t records, int64_t next_start_ns)
{
    (void)next_start_ns;
    if (!process->wall)
        return;
    if (process->wall->has_cpu_samples && !(records & RECORDS_CPU))
        vec_for_each (thread, &process->wall->threads)
            wall_stack_free(&(*thread)->account.running_stack);
    process->wall->has_cpu_samples = records & RECORDS_CPU;
}

static void want_any(struct collector *collector, uint64_t records)
{
    wall_sampler_want(
        collector,
        records & (RECORDS_THREADS | (collector->outside.n_looked_at > 0 ? RECORDS_CPU : 0)));
}

static void mark_stack(struct collector *collector, const struct wall_stack *stack)
{
    vec_for_each (frame, &stack->frames)
        collector_mark_frame(collector, *frame);
}

static void mark_sample(struct collector *collector, const struct wall_cpu_sample *sample)
{
    pool_mark(&collector->names, sample->thread_name);
    mark_stack(collector, &sample->stack);
}

static void mark(const struct process *process)
{
    struct collector *const collector = process->collector;

    if (!process->wall)
        return;
    vec_for_each (sample, &process->wall->samples)
        mark_sample(collector, sample);
    vec_for_each (thread, &process->wall->threads) {
        const struct wall_account *const account = &(*thread)->account;
        pool_mark(&collector->names, account->thread_name);
        mark_stack(collector, &account->running_stack);
        mark_stack(collector, &account->sleeping_stack);
        vec_for_each (sample, &account->samples)
            mark_sample(collector, sample);
    }
}

const struct source source_threads = {
    .read = read_kind, .want = want, .want_any = want_any, .mark = mark, .close = wall_forget};
