#include "collect/sources/probe/kinds.h"

#include "base/vec.h"
#include "collect/kinds/custom.h"
#include "collect/sources/probe/demand.h"
#include "collect/sources/probe/sites.h"
#include "collect/sources/probe/span_stack.h"

static const struct site_query queries[] = {
    {&kind_heap, SITE_HEAP, SITE_HEAP, MEASURE_LIVE, 0},
    {&kind_allocs, SITE_HEAP, SITE_HEAP, MEASURE_GROWTH, 0},
    {&kind_peak, SITE_HEAP, SITE_HEAP, MEASURE_AT_PEAK, 0},
    {&kind_mapped, SITE_MAPPING, SITE_MAPPING, MEASURE_LIVE, 0},
    {&kind_block, SITE_WAIT_MUTEX, SITE_WAIT_FUTEX, MEASURE_GROWTH, 0},
    {&kind_mutex, SITE_HOLD_MUTEX, SITE_HOLD_FUTEX, MEASURE_GROWTH, 0},
};

static void add_span(struct process *process, const struct site_cursor *cursor,
                     struct sample sample, struct sink sink)
{
    struct span_key key = {.path = SPAN_PATH_LOST};
    if (cursor->n_frames * sizeof(uint64_t) == sizeof key)
        memcpy(&key, cursor->site->frames, sizeof key);
    span_stack_add_sample(process, &key, sample, sink);
}

static void read_spans(struct process *process, struct sink sink)
{
    for (struct site_cursor cursor = sites_begin(process); sites_next(&cursor);) {
        struct sample sample = process_sample(process, &kind_spans);
        if (cursor.site->kind == SITE_SPAN &&
            sites_measure(process, &cursor, MEASURE_GROWTH, sample.values))
            add_span(process, &cursor, sample, sink);
    }
}

void probe_read_interval(struct process *process, const struct ring_record *record)
{
    const struct interval_record *interval = (const struct interval_record *)record->words;
    struct site_cursor cursor;
    if (record->n_words * sizeof(uint64_t) != sizeof *interval || interval->ended_ns <= 0 ||
        interval->length_ns > (uint64_t)interval->ended_ns || interval->amount_ns > INT64_MAX ||
        !sites_seek(process, interval->site, &cursor))
        return;
    const uint8_t kind = *(const volatile uint8_t *)&cursor.site->kind;
    if (kind < SITE_HOLD_MUTEX || kind > SITE_SPAN)
        return;
    const bool is_hold = kind < SITE_WAIT_MUTEX; /* Its amount is the others' time. */
    struct sample sample = process_sample(process, is_hold             ? &kind_mutex
                                                   : kind == SITE_SPAN ? &kind_spans
                                                                       : &kind_block);
    sample.time_ns = interval->ended_ns;
    sample.length_ns = is_hold ? 0 : (int64_t)interval->length_ns;
    sample.is_in_sum = true;
    sample.tid = (pid_t)interval->tid;
    sample.values[0] =
        (int64_t)((interval->count_parts + SITE_OBJECT_PARTS / 2) / SITE_OBJECT_PARTS);
    sample.values[1] = (int64_t)interval->amount_ns;
    if (kind == SITE_SPAN)
        add_span(process, &cursor, sample, process->collector->sink);
    else
        sites_add_sample(process, &cursor, kind, sample, process->collector->sink);
}

/* Books the notes on custom profiles (arena/custom.h). Returns the offset of the one that declares
 * the kind, or 0. */
static uint32_t read_notes(struct process *process, const struct kind *kind)
{
    uint32_t declaration = 0;
    for (struct site_cursor cursor = sites_begin(process); sites_next(&cursor);) {
        const uint32_t offset = sites_offset_of(process, &cursor);
        char text[LABELS_MAX_BYTES];
        struct custom_note note;
        if (cursor.site->kind != SITE_TEXT || cursor.n_frames * sizeof(uint64_t) != sizeof note ||
            sites_text(process, offset, text) != sizeof note)
            continue;
        memcpy(&note, text, sizeof note);
        if (note.mark != CUSTOM_NOTE_MARK)
            continue;
        int64_t growth[SAMPLE_VALUES] = {0};
        sites_measure(process, &cursor, MEASURE_GROWTH, growth);
        if (custom_book_note(&note, (uint64_t)growth[1]) == kind && note.event == CUSTOM_DECLARED)
            declaration = offset;
    }
    return declaration;
}

static void look_for_allocator(struct process *process)
{
    const struct probe_link *link = process->probe;
    if (process->may_hide_heap || link->modules.count <= MODULE_ID_EXECUTABLE)
        return;
    bool is_possible = link->arena->exports_malloc;
    for (struct site_cursor cursor = sites_begin(process); !is_possible && sites_next(&cursor);)
        is_possible = cursor.site->kind == SITE_MAPPING;
    if (is_possible)
        process->may_hide_heap = link->modules.items[MODULE_ID_EXECUTABLE];
}

void probe_read_kind(struct process *process, const struct kind *kind, enum reading reading,
                     struct sink sink)
{
    if (!process->probe || (kind->records & ~process->collector->settings.records))
        return;
    if (kind == &kind_cpu && !process->has_ended)
        demand_settle(process);
    if (kind_draws_on(kind) & RECORDS_HEAP)
        look_for_allocator(process);
    if (kind == &kind_spans)
        read_spans(process, sink);
    if (kind->records == RECORDS_CUSTOM) {
        const struct site_query query = {kind, SITE_CUSTOM, SITE_CUSTOM, MEASURE_LIVE,
                                         read_notes(process, kind)};
        if (query.custom != 0)
            sites_read(process, &query, sink);
    }
    for (size_t i = 0; i < ARRAY_COUNT(queries); i++) {
        struct site_query query = queries[i];
        query.measure = reading == READ_TOTALS ? MEASURE_TOTAL : query.measure;
        if (query.kind == kind)
            sites_read(process, &query, sink);
    }
}
