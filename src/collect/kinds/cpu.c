/* cpu.c: the window's CPU time, user and kernel. */
#include "collect/capture.h"
#include "collect/labels.h"
#include "collect/wall/process.h"

static const struct frame lost = {SOURCE_NAME, NAME_LOST};

static int64_t period(const struct settings *settings)
{
    return (int64_t)settings->cpu_period_ns;
}

static void add(struct process *process, struct sample *sample, uint64_t periods)
{
    struct collector *const collector = process->collector;
    sample->labels.process = process->name;
    sample->labels.pid = process->pid;
    sample->values[0] = (int64_t)periods;
    sample->values[1] = (int64_t)periods * period(&collector->settings);
    if (__builtin_add_overflow(collector->sampled_cpu_ns, sample->values[1],
                               &collector->sampled_cpu_ns))
        collector->sampled_cpu_ns = INT64_MAX;
    captures_add(collector, &kind_cpu, sample);
}

static void read_record(struct process *process, const struct ring_record *record)
{
    const struct cpu_record *cpu = (const struct cpu_record *)record->words;
    const size_t n_packed = record->n_words - sizeof *cpu / sizeof(uint64_t) - cpu->label_words;
    if (n_packed > ARENA_MAX_FRAMES) /* Or too short for its fields. */
        return;

    struct frame frames[1 + PROCESS_MAX_FRAMES];
    frames[0] = lost;
    const size_t n_lost = cpu->overdue != 0;
    struct sample sample = {
        .frames = frames,
        .n_frames = n_lost + process_stack(process,
                                           (struct packed_stack){cpu->frames, n_packed,
                                                                 cpu->truncated, false},
                                           frames + n_lost),
        .labels.thread = collector_name(process->collector, cpu->thread_name, ARENA_NAME_BYTES),
        .labels.own = labels_check(process->collector, cpu->frames + n_packed,
                                   cpu->label_words * sizeof(uint64_t)),
    };
    if (cpu->main_thread)
        process->name = sample.labels.thread;
    add(process, &sample, process_believe_periods(process, cpu->periods));
    wall_add_cpu_sample(process, (pid_t)cpu->tid, &sample);
}

static void read_counters(struct process *process, const uint64_t growth[ARENA_COUNTERS])
{
    if (growth[COUNTER_LOST_CPU_PERIODS] > 0)
        add(process, &(struct sample){.frames = &lost, .n_frames = 1},
            growth[COUNTER_LOST_CPU_PERIODS]);
}

const struct kind kind_cpu = {
    .name = "cpu",
    .sample_types = {{"samples", "count"}, {"cpu", "nanoseconds"}},
    .period_type = {"cpu", "nanoseconds"},
    .period = period,
    .records = RECORDS_CPU,
    .record_type = RECORD_CPU_SAMPLE,
    .read_record = read_record,
    .read_counters = read_counters,
};
