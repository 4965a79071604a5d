#include "collect/collector.h"

#include "base/clock.h"
#include "collect/naming.h"
#include "collect/process.h"
#include "collect/sources/probe/sites.h"

#include <unistd.h>

#define DEATHS_PERIOD_NS (60 * NS_PER_SECOND)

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
    naming_release(collector);
    binaries_free(&collector->binaries);
    pool_free(&collector->names);
    pool_free(&collector->tag_sets);
    free(collector->checked_labels);
    free(collector);
}

struct process *collector_attach(struct collector *collector, const struct message *hello)
{
    struct process *const process =
        vec_reserve(&collector->processes, 1) ? process_open(collector, hello) : NULL;
    if (!process) {
        collector->refused_arenas++;
        return NULL;
    }
    collector->processes.items[collector->processes.count++] = process;
    return process;
}

void collector_detach(struct collector *collector, struct process *process, enum process_end end)
{
    vec_for_each (slot, &collector->processes)
        if (*slot == process)
            *slot = collector->processes.items[--collector->processes.count];
    process_close(process, end);
}

bool collector_has_memory_of(const struct process *process)
{
    return process->sites && process->arena->has_used_sites;
}

bool collector_note_death(struct collector *collector, const struct process *process,
                          int signal_number)
{
    const struct death death = {process->pid,
                                process->name,
                                signal_number,
                                sites_live_heap_bytes(process),
                                clock_ns(CLOCK_MONOTONIC),
                                collector->n_deaths + 1};
    struct death *const deaths = collector->deaths.items;
    if (death.heap_bytes <= 0)
        return false;
    if (collector->deaths.count == MAX_DEATHS) {
        if (death.time_ns - deaths[0].time_ns < DEATHS_PERIOD_NS)
            return false;
        memmove(deaths, deaths + 1, --collector->deaths.count * sizeof *deaths);
    }
    collector->n_deaths++;
    return vec_push(&collector->deaths, death);
}

double collector_drain(struct collector *collector)
{
    size_t most_words = 0;
    vec_for_each (process, &collector->processes) {
        const size_t words = process_drain(*process);
        if (words > most_words)
            most_words = words;
        process_watch_libraries(*process);
    }
    return (double)most_words / (double)collector->settings.ring_words;
}

void collector_take_file(struct collector *collector, struct process *process, int fd)
{
    if (process) /* The module's record may still be in the ring. */
        process_drain(process);
    binaries_offer(&collector->binaries, fd, process ? process->user : BINARY_SHARED);
}

void collector_note_unprobed(struct collector *collector, enum executable_kind kind,
                             const char *path)
{
    const struct unprobed latest = {kind, collector_name(collector, path, ARENA_PATH_BYTES),
                                    ++collector->n_unprobed_runs};
    struct unprobed *oldest = NULL;
    vec_for_each (program, &collector->unprobed) {
        if (program->path == latest.path) {
            *program = latest;
            return;
        }
        if (!oldest || program->serial < oldest->serial)
            oldest = program;
    }
    if (oldest && collector->unprobed.count == MAX_UNPROBED)
        *oldest = latest;
    else
        (void)vec_push(&collector->unprobed, latest);
}

uint32_t collector_tags(struct collector *collector, const struct tag *tags, size_t count)
{
    const uint32_t set = pool_add(&collector->tag_sets, tags, count * sizeof *tags);
    return set == POOL_NONE ? 0 : set + 1;
}

uint32_t collector_name(struct collector *collector, const char *text, size_t max_length)
{
    const uint32_t name = pool_add(&collector->names, text, strnlen(text, max_length));
    return name == POOL_NONE ? NAME_UNKNOWN : name;
}
