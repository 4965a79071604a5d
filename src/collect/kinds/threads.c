/* threads.c: every thread now, and those of each process that ended, as last seen. */
#include "collect/kinds/kind.h"
#include "collect/wall/process.h"

static int64_t period(const struct settings *settings)
{
    (void)settings;
    return 1;
}

/* A running thread shows its latest CPU sample. */
static void add_thread(const struct wall_thread *thread, struct sample_sink sink)
{
    const struct wall_account *account = &thread->account;
    struct collector *const collector = account->process->collector;
    struct frame stand_in;
    struct sample sample = thread->is_asleep ? wall_sleeping_sample(account, &stand_in)
                                             : wall_running_sample(account, &stand_in);
    const struct tag tags[] = {
        {.key = collector_name(collector, "tid", sizeof "tid"), .number = thread->tid},
        wall_text_tag(collector, "state", thread->is_asleep ? account->sleeping_state : "running")};
    sample.labels.tags = collector_tags(collector, tags, ARRAY_COUNT(tags));
    sample.values[0] = 1;
    sink.add(sink.context, &sample);
}

static void read_state(struct process *process, struct sample_sink sink)
{
    if (!process->has_ended)
        wall_settle(process);
    if (!process->wall)
        return;
    vec_for_each (thread, &process->wall->threads)
        if ((*thread)->was_seen && (process->has_ended || !(*thread)->has_ended))
            add_thread(*thread, sink);
}

const struct kind kind_threads = {
    .name = "threads",
    .sample_types = {{"threads", "count"}},
    .period_type = {"threads", "count"},
    .period = period,
    .records = RECORDS_THREADS | RECORDS_CPU,
    .traits = KIND_SNAPSHOT | KIND_ENDS_AT_EXEC,
    .read_state = read_state,
};
