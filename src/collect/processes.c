#include "collect/processes.h"

#include "base/clock.h"
#include "collect/capture.h"
#include "collect/cpu_account.h"
#include "collect/sources/source.h"

#include <unistd.h>

struct collector *collector_new(const struct settings *settings, bool keeps_own_frames)
{
    static const char *const fixed_names[] = {[NAME_NONE] = "",
                                              [NAME_TRUNCATED] = "[truncated]",
                                              [NAME_LOST] = "[lost]",
                                              [NAME_UNKNOWN] = "[unknown]"};
    struct collector *const collector = calloc(1, sizeof *collector);
    if (!collector)
        return NULL;
    collector->settings = *settings;
    collector->started_ns = clock_ns(CLOCK_MONOTONIC);
    collector->n_cpus = sysconf(_SC_NPROCESSORS_CONF);
    collector->keeps_own_frames = keeps_own_frames;
    collector->sink = (struct sink){captures_add, collector};
    wall_sampler_start(collector);
    collector->checked_labels = malloc(sizeof(struct label_set) + LABELS_MAX_BYTES);
    for (size_t i = 0; i < ARRAY_COUNT(fixed_names); i++) {
        if (!collector->checked_labels ||
            pool_add(&collector->names, fixed_names[i], strlen(fixed_names[i])) == POOL_NONE) {
            collector_free(collector);
            return NULL;
        }
    }
    return collector;
}

void collector_free(struct collector *collector)
{
    vec_for_each (code, &collector->generated)
        if (*code)
            generated_code_free(*code);
    vec_free(&collector->generated);
    vec_free(&collector->processes);
    vec_free(&collector->captures);
    vec_free(&collector->unprobed);
    vec_free(&collector->deaths);
    vec_free(&collector->titles);
    events_close(&collector->outside.rings);
    binaries_free(&collector->binaries);
    pool_free(&collector->names);
    pool_free(&collector->tag_sets);
    free(collector->checked_labels);
    free(collector);
}

bool processes_add(struct process *process)
{
    wall_sampler_hurry(process->collector);
    if (vec_push(&process->collector->processes, process))
        return true;
    process->collector->refused_arenas++;
    processes_discard(process);
    return false;
}

void processes_discard(struct process *process)
{
    SOURCES_CALL(close, process);
    process_free(process);
}

void processes_remove(struct process *process, enum process_end end)
{
    struct collector *const collector = process->collector;
    vec_for_each (slot, &collector->processes)
        if (*slot == process)
            *slot = collector->processes.items[--collector->processes.count];

    process->has_ended = true;
    SOURCES_CALL(drain_process, process);
    cpu_account_settle(process, process->cpu_ns);
    captures_add_last_state(process, end);
    processes_discard(process);
}

static void add_bytes(void *total, const struct sample *sample)
{
    if (__builtin_add_overflow(*(int64_t *)total, sample->values[1], (int64_t *)total))
        *(int64_t *)total = INT64_MAX;
}

bool processes_note_death(struct process *process, int signal_number)
{
    struct death death = {
        .pid = process->pid, .name = process->name, .signal_number = signal_number};
    SOURCES_CALL(drain_process, process);
    SOURCES_CALL(read, process, &kind_heap, READ_STATE,
                 (struct sink){add_bytes, &death.heap_bytes});
    return death.heap_bytes > 0 && collector_note_death(process->collector, death);
}

double processes_drain(struct collector *collector)
{
    const double fullest = sources_drain(collector);
    const int64_t now = clock_ns(CLOCK_MONOTONIC);
    vec_for_each (process, &collector->processes) {
        char text[PROCFS_STATUS_BYTES];
        struct process_status status;
        if (process_check(*process, now, &status, text))
            SOURCES_CALL(check, *process, &status);
    }
    return fullest;
}

bool processes_update_demand(struct collector *collector, int64_t next_start_ns)
{
    const uint64_t of_all = captures_need(collector, CAPTURE_WHOLE_TREE);
    uint64_t of_any = of_all;
    vec_for_each (slot, &collector->processes) {
        struct process *const process = *slot;
        const uint64_t needs =
            of_all == collector->settings.records ? of_all : captures_need(collector, process->pid);
        of_any |= needs;
        SOURCES_CALL(want, process, needs, next_start_ns);
        if (!(needs & RECORDS_CPU))
            cpu_account_restart(process, -1);
        else if (process->compared_from_ns < 0)
            cpu_account_restart(process, process_read_cpu_ns(process));
    }
    SOURCES_CALL(want_any, collector, of_any);
    return of_any & (RECORDS_CPU | RECORDS_FAULTS);
}
