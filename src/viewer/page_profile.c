#include "viewer/page_profile.h"

#include "base/clock.h"
#include "base/error.h"
#include "profile/bookkeeping.h"
#include "profile/kinds.h"
#include "profile/pprof/gzip.h"
#include "profile/sampling.h"
#include "report/labels.h"

#include <math.h>
#include <stdio.h>
#include <sys/param.h>

#define NO_COLUMN SIZE_MAX

enum { NS_PER_US = 1000 };

typedef VEC(uint32_t) number_vec;

/* Finds a label set by the addresses of its strings, without reading them. */
struct label_cache {
    struct interner sets; /* Of `struct wick_label`. */
    number_vec numbers;   /* The page's, for each of those. */
    number_vec pairs;     /* Scratch. */
};

static void write_milliseconds(struct wire_writer *writer, int64_t time_ns)
{
    wire_write_varint(writer, (uint64_t)MAX(time_ns / NS_PER_MS, 0));
}

static struct page_type name_type(struct page_profile *page, struct wick_value_type type)
{
    return (struct page_type){page_stacks_text(&page->stacks, type.type),
                              page_stacks_text(&page->stacks, type.unit), true};
}

static bool take_types(struct page_profile *page, const struct wick_profile *profile)
{
    vec_for_each (type, &profile->types)
        if (!vec_push(&page->types, name_type(page, *type)))
            return false;
    size_t preferred;
    if (wick_profile_find_sample_type(profile, NULL, &preferred, NULL) == WICK_OK)
        page->default_type = page_stacks_text(&page->stacks, profile->types.items[preferred].type);
    return true;
}

static void find_columns(struct page_profile *page, const struct wick_profile *profile,
                         size_t *columns)
{
    for (size_t i = 0; i < page->types.count; i++) {
        struct page_type *const wanted = &page->types.items[i];
        columns[i] = NO_COLUMN;
        for (size_t at = profile->types.count; at-- > 0;) {
            const struct page_type type = name_type(page, profile->types.items[at]);
            if (type.type == wanted->type && type.unit == wanted->unit)
                columns[i] = at;
        }
        wanted->is_common &= columns[i] != NO_COLUMN;
    }
}

static uint32_t add_label_set(struct page_profile *page, const struct wick_sample *sample,
                              number_vec *pairs)
{
    pairs->count = 0;
    if (!vec_reserve(pairs, 2 * sample->n_labels + 1))
        return INTERNER_NONE;
    for (size_t i = 0; i < sample->n_labels; i++) {
        const struct wick_label *const label = &sample->labels[i];
        struct quantity digits;
        if (strcmp(label->key, WICK_BASE_LABEL_KEY) == 0)
            continue;
        pairs->items[pairs->count++] = page_stacks_text(&page->stacks, label->key);
        pairs->items[pairs->count++] = page_stacks_text(&page->stacks, label_value(label, &digits));
    }
    return interner_add(&page->label_sets, pairs->items, pairs->count * sizeof *pairs->items);
}

static uint32_t find_label_set(struct page_profile *page, struct label_cache *cache,
                               const struct wick_sample *sample)
{
    const uint32_t at =
        interner_add(&cache->sets, sample->labels ? (const void *)sample->labels : "",
                     sample->n_labels * sizeof *sample->labels);
    if (at == INTERNER_NONE ||
        (at >= cache->numbers.count &&
         !vec_push(&cache->numbers, add_label_set(page, sample, &cache->pairs))))
        return INTERNER_NONE;
    return cache->numbers.items[at];
}

static void write_values(struct page_profile *page, const int64_t *values, const size_t *columns)
{
    for (size_t i = 0; i < page->types.count; i++)
        wire_write_signed(&page->sections, columns[i] == NO_COLUMN ? 0 : values[columns[i]]);
}

static void write_text(struct page_profile *page, const char *text)
{
    wire_write_varint(&page->sections, page_stacks_text(&page->stacks, text));
}

static void write_sampling(struct page_profile *page, const struct wick_profile *profile,
                           size_t column)
{
    const struct sampling sampling =
        column == NO_COLUMN ? (struct sampling){0} : sampling_of(profile, column);
    const bool is_sampled = sampling.model > SAMPLING_EXACT;
    char interval[32];
    snprintf(interval, sizeof interval, "%.17g", sampling.interval);
    wire_write_varint(&page->sections, sampling.model);
    write_text(page, is_sampled ? profile->types.items[sampling.count].type : "");
    write_text(page, is_sampled ? profile->types.items[sampling.amount].type : "");
    write_text(page, interval);
    write_text(page, is_sampled ? sampling_remedy(&sampling) : "");
}

static void write_heading(struct page_profile *page, const struct page_section *section,
                          const size_t *columns)
{
    const struct wick_profile *const profile = section->profile;
    struct wire_writer *const out = &page->sections;
    write_milliseconds(out, section->bar_ns);
    write_milliseconds(out, section->extent.since_ns);
    write_milliseconds(out, section->extent.until_ns);
    wire_write_varint(out, (uint64_t)MAX(profile->numbers[WICK_PROFILE_DURATION_NS] / 1000, 0));
    wire_write_varint(out, section->n_windows);
    size_t n_comments = 0;
    vec_for_each (comment, &profile->comments)
        n_comments += !comment_is_bookkeeping(*comment);
    wire_write_varint(out, n_comments);
    vec_for_each (comment, &profile->comments)
        if (!comment_is_bookkeeping(*comment))
            write_text(page, *comment);
    wire_write_varint(out, profile->mappings.count);
    vec_for_each (mapping, &profile->mappings) {
        write_text(page, basename(mapping->filename));
        write_text(page, mapping->build_id);
    }
    write_values(page, section->wholes, columns);
    for (size_t i = 0; i < page->types.count; i++)
        write_sampling(page, profile, columns[i]);
}

/* What tells samples apart in the page. */
struct page_row {
    uint32_t node, labels;
};

/* Gives one for each sample, which the caller frees either way. */
static int find_rows(struct page_profile *page, const struct wick_profile *profile,
                     struct page_row **rows, struct wick_error *err)
{
    uint32_t *const nodes = calloc(profile->samples.count + 1, sizeof *nodes);
    *rows = calloc(profile->samples.count + 1, sizeof **rows);
    int status = nodes && *rows ? page_stacks_add(&page->stacks, profile, nodes, err)
                                : wick_fail_memory(err);
    struct label_cache cache = {0};
    for (size_t i = 0; status == WICK_OK && i < profile->samples.count; i++) {
        const struct wick_sample sample = profile_sample(profile, i);
        (*rows)[i] = (struct page_row){nodes[i], find_label_set(page, &cache, &sample)};
        if ((*rows)[i].labels == INTERNER_NONE)
            status = wick_fail_memory(err);
    }
    interner_free(&cache.sets);
    vec_free(&cache.numbers);
    vec_free(&cache.pairs);
    free(nodes);
    return status;
}

int page_profile_add_events(struct page_profile *page, const struct wick_profile *profile,
                            const struct times *times, struct period period, struct wick_error *err)
{
    struct page_row *rows;
    int status = find_rows(page, profile, &rows, err);
    if (status == WICK_OK && !vec_reserve(&page->times.events, times->events.count))
        status = wick_fail_memory(err);
    for (size_t i = 0; status == WICK_OK && i < times->events.count; i++) {
        struct time_event event = times->events.items[i];
        if (event.length_ns > 0) {
            const struct period kept =
                period_overlap((struct period){event.start_ns, time_event_end_ns(&event)}, period);
            event.amount = llround((double)event.amount * time_event_share(&event, period));
            event.start_ns = kept.since_ns;
            event.length_ns = period_length_ns(kept);
        }
        event.sample = interner_add(&page->rows, &rows[event.sample], sizeof *rows);
        page->times.events.items[page->times.events.count++] = event;
        if (event.sample == INTERNER_NONE)
            status = wick_fail_memory(err);
    }
    if (times->kept_since_ns > times->window.since_ns)
        page->times.kept_since_ns = MAX(page->times.kept_since_ns, times->kept_since_ns);
    free(rows);
    return status;
}

static void write_sample(struct page_profile *page, struct page_row row, uint32_t last_node,
                         const int64_t *values, const size_t *columns)
{
    wire_write_signed(&page->sections, (int64_t)row.node - last_node);
    wire_write_varint(&page->sections, row.labels);
    write_values(page, values, columns);
}

static bool write_samples(struct page_profile *page, const struct wick_profile *profile,
                          const struct page_row *rows, const size_t *columns)
{
    wire_write_varint(&page->sections, profile->samples.count);
    for (size_t i = 0; i < profile->samples.count; i++)
        write_sample(page, rows[i], i ? rows[i - 1].node : 0, profile_sample(profile, i).values,
                     columns);
    return true;
}

/* The events refer to these, so samples that the page cannot tell apart become one. */
static bool write_rows(struct page_profile *page, const struct wick_profile *profile,
                       const struct page_row *rows, const size_t *columns)
{
    const size_t n_types = profile->types.count;
    int64_t *const sums =
        calloc((page->rows.entries.count + profile->samples.count) * n_types + 1, sizeof *sums);
    bool is_whole = sums != NULL;
    for (size_t i = 0; is_whole && i < profile->samples.count; i++) {
        const uint32_t row = interner_add(&page->rows, &rows[i], sizeof *rows);
        is_whole = row != INTERNER_NONE;
        for (size_t type = 0; is_whole && type < n_types; type++)
            sums[row * n_types + type] += profile_sample(profile, i).values[type];
    }
    wire_write_varint(&page->sections, page->rows.entries.count);
    struct page_row last = {0};
    for (size_t i = 0; is_whole && i < page->rows.entries.count; i++) {
        const struct page_row row = *(const struct page_row *)page->rows.entries.items[i].bytes;
        write_sample(page, row, last.node, sums + i * n_types, columns);
        last = row;
    }
    free(sums);
    return is_whole;
}

static void write_thread(struct wire_writer *out, const struct time_event *events, size_t count,
                         int64_t origin_ns)
{
    wire_write_varint(out, (uint32_t)events->pid);
    wire_write_varint(out, (uint32_t)events->tid);
    wire_write_varint(out, count);
    int64_t end_us = origin_ns / NS_PER_MS * (NS_PER_MS / NS_PER_US), last_amount = 0;
    for (const struct time_event *event = events; event < events + count; event++) {
        const int64_t start_us = event->start_ns / NS_PER_US;
        const int64_t length_us = (event->length_ns + NS_PER_US - 1) / NS_PER_US;
        wire_write_signed(out, start_us - end_us);
        wire_write_varint(out, (uint64_t)length_us);
        wire_write_varint(out, event->sample);
        wire_write_varint(out, (uint64_t)event->count);
        wire_write_signed(out, length_us ? event->amount / NS_PER_US - length_us
                                         : event->amount - last_amount);
        end_us = start_us + length_us;
        last_amount = length_us ? last_amount : event->amount;
    }
}

/* The first event past those of one thread. */
static size_t end_of_thread(const struct times *times, size_t first)
{
    const struct time_event *const events = times->events.items;
    size_t end = first;
    while (end < times->events.count && events[end].pid == events[first].pid &&
           events[end].tid == events[first].tid)
        end++;
    return end;
}

static void write_events(struct page_profile *page, const struct page_section *section)
{
    struct wire_writer *const out = &page->sections;
    struct times *const times = &page->times;
    if (!section->has_events)
        times->events.count = 0;
    times_sort(times);
    size_t n_threads = 0;
    for (size_t at = 0; at < times->events.count; at = end_of_thread(times, at))
        n_threads++;
    wire_write_varint(out,
                      section->has_events ? (uint64_t)(times->kept_since_ns / NS_PER_MS) + 1 : 0);
    wire_write_varint(out, times->events.count);
    wire_write_varint(out, n_threads);
    for (size_t at = 0, end; at < times->events.count; at = end) {
        end = end_of_thread(times, at);
        write_thread(out, times->events.items + at, end - at, MAX(section->extent.since_ns, 0));
    }
    times->events.count = 0;
    times->kept_since_ns = 0;
    interner_free(&page->rows);
    page->rows = (struct interner){0};
}

int page_profile_add(struct page_profile *page, const struct page_section *section,
                     struct wick_error *err)
{
    const struct wick_profile *const profile = section->profile;
    if (page->n_sections++ == 0 && !take_types(page, profile))
        return wick_fail_memory(err);
    struct page_row *rows = NULL;
    size_t *const columns = calloc(page->types.count + 1, sizeof *columns);
    int status = columns ? find_rows(page, profile, &rows, err) : wick_fail_memory(err);
    if (status == WICK_OK) {
        find_columns(page, profile, columns);
        write_heading(page, section, columns);
        const bool is_whole =
            (section->has_events ? write_rows : write_samples)(page, profile, rows, columns);
        write_events(page, section);
        if (!is_whole || page->sections.out_of_memory || page->stacks.is_out_of_memory)
            status = wick_fail_memory(err);
    }
    free(rows);
    free(columns);
    return status;
}

static void write_texts(struct wire_writer *out, const struct interner *texts)
{
    size_t size = 0;
    vec_for_each (text, &texts->entries)
        size += text->size + 1;
    wire_write_varint(out, size);
    vec_for_each (text, &texts->entries)
        out->out_of_memory |= !vec_append(&out->bytes, text->bytes, text->size + 1);
}

static void write_lists_of_pairs(struct wire_writer *out, const struct interner *lists)
{
    wire_write_varint(out, lists->entries.count);
    vec_for_each (list, &lists->entries) {
        const size_t count = list->size / sizeof(uint32_t);
        wire_write_varint(out, count / 2);
        wire_write_varints(out, (const void *)list->bytes, count);
    }
}

static void write_stacks(struct wire_writer *out, const struct page_stacks *stacks)
{
    wire_write_varint(out, stacks->functions.count);
    vec_for_each (it, &stacks->functions)
        wire_write_varints(
            out, (const uint32_t[]){it->name, it->label, it->file, it->module, it->lasting_name},
            5);
    write_lists_of_pairs(out, &stacks->runs);
    wire_write_varint(out, MAX(stacks->tree.nodes.count, 1) - 1);
    for (size_t i = 1; i < stacks->tree.nodes.count; i++) {
        wire_write_varint(out, i - stacks->tree.nodes.items[i].parent);
        wire_write_varint(out, stacks->tree.nodes.items[i].key);
    }
}

int page_profile_write(const struct page_profile *page, byte_vec *bytes, struct wick_error *err)
{
    struct wire_writer out = {0};
    write_texts(&out, &page->stacks.texts);
    wire_write_varint(&out, page->normalizes);
    wire_write_varint(&out, page->default_type);
    wire_write_varint(&out, page->types.count);
    vec_for_each (type, &page->types)
        wire_write_varints(&out,
                           (const uint32_t[]){type->type, type->unit, type->is_common,
                                              sample_type_is_snapshot(
                                                  interner_text(&page->stacks.texts, type->type))},
                           4);
    write_stacks(&out, &page->stacks);
    write_lists_of_pairs(&out, &page->label_sets);
    wire_write_varint(&out, page->n_sections);
    const byte_vec *const sections = &page->sections.bytes;
    const int status =
        out.out_of_memory || !vec_append(&out.bytes, sections->items, sections->count)
            ? wick_fail_memory(err)
            : gzip_deflate(out.bytes.items, out.bytes.count, bytes, err);
    vec_free(&out.bytes);
    return status;
}

void page_profile_free(struct page_profile *page)
{
    page_stacks_free(&page->stacks);
    vec_free(&page->types);
    interner_free(&page->label_sets);
    vec_free(&page->sections.bytes);
    vec_free(&page->times.events);
    interner_free(&page->rows);
}
