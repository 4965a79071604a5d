#include "collect/reclaim.h"

#include "base/clock.h"
#include "collect/capture.h"
#include "collect/sources/source.h"

#include <malloc.h>

#define INTERVAL_NS (10 * NS_PER_SECOND)

static void mark_table(struct collector *collector, const struct stack_table *table)
{
    vec_for_each (node, &table->nodes)
        collector_mark_frame(collector, stack_node_frame(node));
    vec_for_each (row, &table->rows) {
        pool_mark(&collector->names, row->process);
        pool_mark(&collector->names, row->thread);
        pool_mark(&collector->names, row->title);
        if (row->tags != 0)
            pool_mark(&collector->tag_sets, row->tags - 1);
    }
}

static void mark_process(struct collector *collector, const struct process *process)
{
    pool_mark(&collector->names, process->name);
    pool_mark(&collector->names, process->title);
    collector_mark_frame(collector, (struct frame){0, process->generated, FRAME_GENERATED});
    vec_for_each (thread, &process->ended_threads)
        pool_mark(&collector->names, thread->name);
    SOURCES_CALL(mark, process);
}

static void mark_tags(struct collector *collector, const struct pool_entry *set)
{
    const struct tag *const tags = (const struct tag *)set->bytes;
    for (size_t i = 0; i < set->size / sizeof *tags; i++) {
        pool_mark(&collector->names, tags[i].key);
        pool_mark(&collector->names, tags[i].text);
        if (tags[i].binary != 0)
            collector_mark_frame(collector, (struct frame){0, tags[i].binary - 1, FRAME_NATIVE});
    }
}

static void sweep_generated(struct collector *collector)
{
    vec_for_each (code, &collector->generated) {
        if (*code && (*code)->is_marked) {
            (*code)->is_marked = false;
        } else if (*code) {
            generated_code_free(*code);
            *code = NULL;
        }
    }
    collector->first_free_generated = 0;
}

void reclaim(struct collector *collector)
{
    for (uint32_t name = NAME_NONE; name <= NAME_UNKNOWN; name++)
        pool_mark(&collector->names, name);
    vec_for_each (program, &collector->unprobed)
        pool_mark(&collector->names, program->path);
    vec_for_each (title, &collector->titles)
        pool_mark(&collector->names, *title);
    vec_for_each (death, &collector->deaths)
        pool_mark(&collector->names, death->name);
    vec_for_each (process, &collector->processes)
        mark_process(collector, *process);
    vec_for_each (capture, &collector->captures)
        mark_table(collector, capture_table(*capture));
    vec_for_each (set, &collector->tag_sets.entries)
        if (set->is_marked)
            mark_tags(collector, set);

    pool_sweep(&collector->names);
    pool_sweep(&collector->tag_sets);
    sweep_generated(collector);
    binaries_sweep(&collector->binaries);
}

void reclaim_if_due(struct collector *collector)
{
    const int64_t age_ns = clock_ns(CLOCK_MONOTONIC) - collector->started_ns;
    if (age_ns - collector->reclaimed_at_age_ns < INTERVAL_NS)
        return;
    collector->reclaimed_at_age_ns = age_ns;
    reclaim(collector);
    malloc_trim(0);
}
