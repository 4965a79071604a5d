#include "collect/sources/probe/sites.h"

#include "collect/labels.h"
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

void sites_visit(const struct process *process, enum site_kind kind, site_visitor *visit,
                 void *context)
{
    struct site_cursor cursor = start(process);
    for (size_t index = 0; advance(&cursor); index++)
        if (cursor.site->kind == kind)
            visit(context, cursor.site, cursor.n_frames, index);
}

size_t sites_text(const struct process *process, uint32_t offset, char text[LABELS_MAX_BYTES])
{
    struct site_cursor cursor = start(process);
    const size_t skipped = offset - sizeof(struct site_store);
    if (offset % sizeof(uint64_t) != 0 || skipped >= (size_t)(cursor.end - cursor.next))
        return 0;
    cursor.next += skipped;
    if (!advance(&cursor) || cursor.site->kind != SITE_TEXT ||
        cursor.n_frames * sizeof(uint64_t) > LABELS_MAX_BYTES)
        return 0;
    memcpy(text, cursor.site->frames, cursor.n_frames * sizeof(uint64_t));
    return cursor.n_frames * sizeof(uint64_t);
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

void site_measure_growth(struct process *process, const struct site *site, size_t index,
                         int64_t values[SAMPLE_VALUES])
{
    int64_t totals[SAMPLE_VALUES];
    site_amount_values(&site->allocated, totals);
    /* Without memory to note it, the growth waits for the next reading. */
    while (process->allocated.count < (index + 1) * SAMPLE_VALUES)
        if (!vec_push(&process->allocated, 0))
            return;
    int64_t *const before = &process->allocated.items[index * SAMPLE_VALUES];
    for (size_t i = 0; i < SAMPLE_VALUES; i++) {
        values[i] = totals[i] > before[i] ? totals[i] - before[i] : 0;
        before[i] = totals[i];
    }
}

/* The labels `wait` and, for a global, `lock`. */
static uint32_t tags_of(struct process *process, uint8_t kind, uint64_t lock)
{
    static const char *const primitives[SITE_KINDS] = {
        [SITE_HOLD_MUTEX] = "mutex",    [SITE_HOLD_RWLOCK] = "rwlock",
        [SITE_WAIT_MUTEX] = "mutex",    [SITE_WAIT_RWLOCK] = "rwlock",
        [SITE_WAIT_CONDITION] = "cond", [SITE_WAIT_BARRIER] = "barrier",
        [SITE_WAIT_JOIN] = "join",      [SITE_WAIT_SEMAPHORE] = "semaphore",
        [SITE_WAIT_FUTEX] = "futex"};
    struct collector *const collector = process->collector;
    if (!primitives[kind])
        return 0;

    struct frame place[PROCESS_MAX_FRAMES];
    const bool is_global =
        lock != 0 &&
        process_stack(process, (struct packed_stack){&lock, 1, false, true}, place) == 1 &&
        place->source < SOURCE_GENERATED;
    const struct tag tags[] = {
        {collector_name(collector, "wait", SIZE_MAX),
         collector_name(collector, primitives[kind], SIZE_MAX), 0, 0},
        {collector_name(collector, "lock", SIZE_MAX), NAME_NONE, is_global ? place->source + 1 : 0,
         is_global ? (int64_t)place->address : 0},
    };
    return collector_tags(collector, tags, 1 + is_global);
}

void sites_read(struct process *process, enum site_kind first, enum site_kind last,
                site_measure *measure, struct sample_sink sink)
{
    struct site_cursor cursor = start(process);
    for (size_t index = 0; advance(&cursor); index++) {
        struct frame frames[PROCESS_MAX_FRAMES];
        struct sample sample = {.frames = frames,
                                .n_frames = 1,
                                .labels = {.process = process->name, .pid = process->pid}};
        const uint8_t kind = *(const volatile uint8_t *)&cursor.site->kind;
        if (kind >= first && kind <= last)
            measure(process, cursor.site, index, sample.values);
        if (sample.values[0] == 0 && sample.values[1] == 0)
            continue;

        char name[ARENA_NAME_BYTES];
        memcpy(name, cursor.site->thread_name, sizeof name);
        sample.labels.thread = collector_name(process->collector, name, sizeof name);
        sample.labels.tags = tags_of(process, kind, cursor.site->lock);
        char text[LABELS_MAX_BYTES];
        sample.labels.own =
            labels_check(process->collector, text, sites_text(process, cursor.site->labels, text));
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
