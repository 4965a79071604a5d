#include "collect/collector.h"

#include "base/clock.h"
#include "profile/bookkeeping.h"

#include <unistd.h>

#define DEATHS_PERIOD_NS (60 * NS_PER_SECOND)

bool collector_note_death(struct collector *collector, struct death death)
{
    struct death *const deaths = collector->deaths.items;
    death.time_ns = clock_ns(CLOCK_MONOTONIC);
    death.serial = collector->n_deaths + 1;
    if (collector->deaths.count == MAX_DEATHS) {
        if (death.time_ns - deaths[0].time_ns < DEATHS_PERIOD_NS)
            return false;
        memmove(deaths, deaths + 1, --collector->deaths.count * sizeof *deaths);
    }
    collector->n_deaths++;
    return vec_push(&collector->deaths, death);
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

void collector_expect_change(struct collector *collector, int64_t length_ns)
{
    const int64_t until_ns = clock_ns(CLOCK_MONOTONIC) + length_ns;
    if (until_ns > collector->steady_from_ns)
        collector->steady_from_ns = until_ns;
}

struct tag collector_weight_tag(struct collector *collector, int64_t weight)
{
    return (struct tag){.key = collector_name(collector, LABEL_WEIGHT, SIZE_MAX), .number = weight};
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

struct frame collector_interpreted_frame(struct collector *collector, struct function_line place)
{
    return frame_interpreted(collector_name(collector, place.name, FUNCTION_NAME_BYTES),
                             collector_name(collector, place.file, FUNCTION_FILE_BYTES),
                             place.line);
}

const struct label_set *collector_labels(struct collector *collector, const void *text, size_t size)
{
    if (size == 0 || size > LABELS_MAX_BYTES)
        return NULL;
    struct label_set *const set = collector->checked_labels;
    const char *last_key = "";
    size_t count = 0;
    set->size = 0;
    for (struct label_pair pair = {0}; labels_next(text, size, &pair); last_key = pair.key) {
        if (++count > LABELS_MAX_COUNT || strcmp(last_key, pair.key) >= 0 ||
            labels_is_reserved(pair.key))
            break;
        set->size += pair.size;
    }
    memcpy(set->text, text, set->size);
    return set->size > 0 ? set : NULL;
}
void collector_mark_frame(struct collector *collector, struct frame frame)
{
    if (frame.type == FRAME_NATIVE)
        collector->binaries.all.items[frame.owner]->idle_sweeps = 0;
    else if (frame.type != FRAME_GENERATED)
        pool_mark(&collector->names, (uint32_t)frame.address);
    else if (frame.owner != 0)
        collector->generated.items[frame.owner - 1]->is_marked = true;
    if (frame_is_interpreted(frame))
        pool_mark(&collector->names, frame.owner);
}
