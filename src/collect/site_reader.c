#include "collect/site_reader.h"

#include "collect/process.h"

/* An exbibyte: no honest total comes near it. */
#define MAX_AMOUNT (UINT64_C(1) << 60)

struct site_cursor {
    const char *next, *end;
    const struct site *site;
    size_t n_frames; /* Checked, unlike the site's own. */
};

static struct site_cursor start(const struct process *process)
{
    if (!process->sites || !process->arena->has_used_sites)
        return (struct site_cursor){0};
    const uint64_t used = process->sites->used;
    const size_t room = sites_capacity(&process->collector->settings) - sizeof(struct site_store);
    return (struct site_cursor){.next = process->sites->sites,
                                .end = process->sites->sites + (used <= room ? used : 0)};
}

static bool advance(struct site_cursor *cursor)
{
    const size_t left = (size_t)(cursor->end - cursor->next);
    if (left < sizeof(struct site))
        return false;
    cursor->site = (const struct site *)cursor->next;
    cursor->n_frames = *(const volatile uint16_t *)&cursor->site->n_frames;
    if (cursor->n_frames > ARENA_MAX_FRAMES || site_bytes(cursor->n_frames) > left)
        return false;
    cursor->next += site_bytes(cursor->n_frames);
    return true;
}

void site_amount_values(const struct site_amount *amount, int64_t values[SAMPLE_VALUES])
{
    const uint64_t parts = amount->object_parts;
    const uint64_t bytes = amount->bytes;
    const bool is_honest = parts < MAX_AMOUNT && bytes < MAX_AMOUNT;
    values[0] = is_honest ? (int64_t)((parts + SITE_OBJECT_PARTS / 2) / SITE_OBJECT_PARTS) : 0;
    values[1] = is_honest ? (int64_t)bytes : 0;
}

void site_measure_live(struct process *process, const struct site *site, size_t index,
                       int64_t values[SAMPLE_VALUES])
{
    (void)process;
    (void)index;
    site_amount_values(&site->live, values);
}

void sites_read(struct process *process, enum site_kind kind, site_measure *measure,
                struct sample_sink sink)
{
    struct site_cursor cursor = start(process);
    for (size_t index = 0; advance(&cursor); index++) {
        struct frame frames[PROCESS_MAX_FRAMES];
        struct sample sample = {.frames = frames,
                                .n_frames = 1,
                                .labels = {.process = process->name, .pid = process->pid}};
        if (cursor.site->kind == kind)
            measure(process, cursor.site, index, sample.values);
        if (sample.values[0] == 0 && sample.values[1] == 0)
            continue;

        char name[ARENA_NAME_BYTES];
        memcpy(name, cursor.site->thread_name, sizeof name);
        sample.labels.thread = collector_name(process->collector, name, sizeof name);
        frames[0] = (struct frame){SOURCE_NAME, NAME_LOST};
        if (cursor.n_frames > 0)
            sample.n_frames =
                process_stack(process,
                              (struct packed_stack){cursor.site->frames, cursor.n_frames,
                                                    cursor.site->truncated, .is_old = true},
                              frames);
        sink.add(sink.context, &sample);
    }
}

int64_t sites_live_heap_bytes(const struct process *process)
{
    uint64_t total = 0;
    for (struct site_cursor cursor = start(process); advance(&cursor);)
        if (cursor.site->kind == SITE_HEAP)
            total += cursor.site->live.bytes;
    return total < MAX_AMOUNT ? (int64_t)total : 0;
}

int64_t sites_heap_period(const struct settings *settings)
{
    return (int64_t)settings->heap_interval;
}
