#include "collect/sources/probe/sites.h"

#include "collect/collector.h"
#include "collect/process.h"
#include "unwind/unwind.h"

#include <inttypes.h>
#include <stdio.h>

/* An exbibyte: no honest total comes near it. */
#define MAX_AMOUNT (UINT64_C(1) << 60)

struct site_cursor sites_begin(const struct process *process)
{
    if (!process->probe || !process->probe->sites || !process->probe->arena->has_used_sites)
        return (struct site_cursor){0};
    const uint64_t used = process->probe->sites->used;
    const size_t room = sites_capacity(&process->collector->settings) - sizeof(struct site_store);
    return (struct site_cursor){.next = process->probe->sites->sites,
                                .end = process->probe->sites->sites + (used <= room ? used : 0)};
}

bool sites_next(struct site_cursor *cursor)
{
    const size_t left = (size_t)(cursor->end - cursor->next);
    if (left < sizeof(struct site))
        return false;
    cursor->site = (const struct site *)cursor->next;
    cursor->n_frames = *(const volatile uint16_t *)&cursor->site->n_frames;
    if (cursor->n_frames > ARENA_MAX_FRAMES || site_bytes(cursor->n_frames) > left)
        return false;
    cursor->next += site_bytes(cursor->n_frames);
    cursor->count++;
    return true;
}

bool sites_seek(const struct process *process, uint32_t offset, struct site_cursor *cursor)
{
    *cursor = sites_begin(process);
    const size_t skipped = offset - sizeof(struct site_store);
    if (offset % sizeof(uint64_t) != 0 || skipped >= (size_t)(cursor->end - cursor->next))
        return false;
    cursor->next += skipped;
    return sites_next(cursor);
}

size_t sites_text(const struct process *process, uint32_t offset, char text[LABELS_MAX_BYTES])
{
    struct site_cursor cursor;
    if (!sites_seek(process, offset, &cursor) || cursor.site->kind != SITE_TEXT ||
        cursor.n_frames * sizeof(uint64_t) > LABELS_MAX_BYTES)
        return 0;
    memcpy(text, cursor.site->frames, cursor.n_frames * sizeof(uint64_t));
    return cursor.n_frames * sizeof(uint64_t);
}

/* The mean of the halves. A site that has not changed since either peak keeps its live amounts. */
static void read_peak(const struct site_store *store, const struct site *site, uint64_t *parts,
                      uint64_t *bytes)
{
    uint64_t all_parts = 0, all_bytes = 0;
    bool has_changed = false;
    for (size_t i = 0; i < SITE_HALVES; i++) {
        const struct site_half *half = &site->halves[i];
        const bool is_kept = half->peak_number == store->peak_numbers[i];
        all_parts += (is_kept ? &half->at_peak : &half->live)->object_parts;
        all_bytes += (is_kept ? &half->at_peak : &half->live)->bytes;
        has_changed |= is_kept;
    }
    if (has_changed) {
        *parts = all_parts / SITE_HALVES;
        *bytes = all_bytes / SITE_HALVES;
    }
}

bool sites_measure(struct process *process, const struct site_cursor *cursor,
                   enum site_measure measure, int64_t values[SAMPLE_VALUES])
{
    struct probe_link *const link = process->probe;
    const struct site *site = cursor->site;
    const struct site_amount *amount = measure >= MEASURE_TOTAL ? &site->allocated : &site->live;
    uint64_t parts = amount->object_parts, bytes = amount->bytes;
    if (measure == MEASURE_AT_PEAK)
        read_peak(link->sites, site, &parts, &bytes);
    const bool is_honest = parts < MAX_AMOUNT && bytes < MAX_AMOUNT;
    values[0] = is_honest ? (int64_t)((parts + SITE_OBJECT_PARTS / 2) / SITE_OBJECT_PARTS) : 0;
    values[1] = is_honest ? (int64_t)bytes : 0;
    if (measure != MEASURE_GROWTH)
        return values[0] != 0 || values[1] != 0;

    /* Without memory to note it, the growth waits for the next reading. */
    while (link->allocated.count < cursor->count * SAMPLE_VALUES)
        if (!vec_push(&link->allocated, 0))
            return false;
    int64_t *const before = &link->allocated.items[(cursor->count - 1) * SAMPLE_VALUES];
    for (size_t i = 0; i < SAMPLE_VALUES; i++) {
        const int64_t total = values[i];
        values[i] = total > before[i] ? total - before[i] : 0;
        before[i] = total;
    }
    return values[0] != 0 || values[1] != 0;
}

/* Gives the tags for `lock`, in room for MAX_TAGS - 1. Returns how many. */
static size_t describe_lock(struct process *process, const struct site *site, struct tag *tags)
{
    struct collector *const collector = process->collector;
    const uint64_t place = site->lock;
    struct packed_stack stack = {&place, place >> UNWIND_ADDRESS_BITS != 0, .is_old = true};
    struct site_cursor block;
    const bool is_allocated = sites_seek(process, site->custom, &block);
    if (is_allocated) {
        stack = (struct packed_stack){block.site->frames, block.n_frames, .is_old = true};
    } else if (place != 0 && stack.count == 0) {
        char address[32];
        snprintf(address, sizeof address, "0x%" PRIx64, place);
        *tags = collector_text_tag(collector, "lock",
                                   place == SITE_LOCK_OVERFLOW ? LABELS_OVERFLOW : address);
        return 1;
    }
    struct frame frames[PROCESS_MAX_FRAMES];
    size_t count = 0;
    for (size_t i = 0, n_frames = link_stack(process, stack, frames);
         i < n_frames && count < MAX_TAGS - 1; i++)
        if (frames[i].type == FRAME_NATIVE)
            tags[count++] = (struct tag){.key = collector_name(collector, "lock", SIZE_MAX),
                                         .binary = frames[i].owner + 1,
                                         .is_code = is_allocated,
                                         .number = (int64_t)frames[i].address};
    return count;
}

/* The labels `wait` and `lock`. */
static uint32_t tags_of(struct process *process, uint8_t kind, const struct site *site)
{
    static const char *const primitives[SITE_KINDS] = {
        [SITE_HOLD_MUTEX] = "mutex",    [SITE_HOLD_RWLOCK] = "rwlock",
        [SITE_WAIT_MUTEX] = "mutex",    [SITE_WAIT_RWLOCK] = "rwlock",
        [SITE_WAIT_CONDITION] = "cond", [SITE_WAIT_BARRIER] = "barrier",
        [SITE_WAIT_JOIN] = "join",      [SITE_WAIT_SEMAPHORE] = "semaphore",
        [SITE_WAIT_FUTEX] = "futex",    [SITE_HOLD_FUTEX] = "futex"};
    struct collector *const collector = process->collector;
    if (!primitives[kind])
        return 0;

    struct tag tags[MAX_TAGS] = {collector_text_tag(collector, "wait", primitives[kind])};
    return collector_tags(collector, tags, 1 + describe_lock(process, site, tags + 1));
}

void sites_add_sample(struct process *process, const struct site_cursor *cursor, uint8_t kind,
                      struct sample sample, struct sink sink)
{
    const struct site *site = cursor->site;
    char name[ARENA_NAME_BYTES];
    memcpy(name, site->thread_name, sizeof name);
    sample.thread_name = collector_name(process->collector, name, sizeof name);
    const unsigned thinning = site->thinning % 32;
    if (thinning > 0) {
        const struct tag weight = collector_weight_tag(process->collector, 1L << thinning);
        sample.tags = collector_tags(process->collector, &weight, 1);
    } else {
        sample.tags = tags_of(process, kind, site);
    }
    char text[LABELS_MAX_BYTES];
    sample.labels =
        collector_labels(process->collector, text, sites_text(process, site->labels, text));

    struct frame frames[PROCESS_MAX_FRAMES];
    frames[0] = frame_named(NAME_LOST);
    sample.frames = frames;
    sample.n_frames = cursor->n_frames == 0
                          ? 1
                          : link_stack(process,
                                       (struct packed_stack){site->frames, cursor->n_frames,
                                                             site->truncated, .is_old = true},
                                       frames);
    sink_add(sink, &sample);
}

void sites_read(struct process *process, const struct site_query *query, struct sink sink)
{
    for (struct site_cursor cursor = sites_begin(process); sites_next(&cursor);) {
        const struct site *site = cursor.site;
        const uint8_t kind = *(const volatile uint8_t *)&site->kind;
        if (kind < query->first || kind > query->last ||
            (kind == SITE_CUSTOM && site->custom != query->custom))
            continue;
        struct sample sample = process_sample(process, query->kind);
        if (sites_measure(process, &cursor, query->measure, sample.values))
            sites_add_sample(process, &cursor, kind, sample, sink);
    }
}
