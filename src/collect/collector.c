#include "collect/collector.h"

#include "base/clock.h"
#include "collect/naming.h"
#include "collect/process.h"
#include "collect/site_reader.h"

#include <unistd.h>

enum { MAX_NAMES = 1 << 20 };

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
            interner_add_text(&collector->names, fixed_names[i]) == INTERNER_NONE) {
            collector_free(collector);
            return NULL;
        }
    }
    return collector;
}

void collector_free(struct collector *collector)
{
    vec_for_each (code, &collector->generated)
        generated_code_free(*code);
    vec_free(&collector->generated);
    vec_free(&collector->processes);
    vec_free(&collector->captures);
    vec_free(&collector->unprobed);
    vec_free(&collector->deaths);
    naming_release(collector);
    binaries_free(&collector->binaries);
    interner_free(&collector->names);
    interner_free(&collector->tag_sets);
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
    const struct death death = {process->pid, process->name, signal_number,
                                sites_live_heap_bytes(process)};
    return death.heap_bytes > 0 && collector->deaths.count < MAX_DEATHS &&
           vec_push(&collector->deaths, death);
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
    binaries_offer(&collector->binaries, fd);
}

void collector_note_unprobed(struct collector *collector, enum executable_kind kind,
                             const char *path)
{
    if (collector->unprobed.count == MAX_UNPROBED)
        return;
    const uint32_t name = collector_name(collector, path, ARENA_PATH_BYTES);
    vec_for_each (program, &collector->unprobed)
        if (program->path == name)
            return;
    (void)vec_push(&collector->unprobed, (struct unprobed){kind, name});
}

uint32_t collector_tags(struct collector *collector, const struct tag *tags, size_t count)
{
    struct interner *const sets = &collector->tag_sets;
    const size_t size = count * sizeof *tags;
    const uint32_t set = sets->entries.count < MAX_NAMES ? interner_add(sets, tags, size)
                                                         : interner_find(sets, tags, size);
    return set == INTERNER_NONE ? 0 : set + 1;
}

uint32_t collector_name(struct collector *collector, const char *text, size_t max_length)
{
    const size_t length = strnlen(text, max_length);
    const uint32_t name = collector->names.entries.count < MAX_NAMES
                              ? interner_add(&collector->names, text, length)
                              : interner_find(&collector->names, text, length);
    return name == INTERNER_NONE ? NAME_UNKNOWN : name;
}
