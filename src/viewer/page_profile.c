#include "viewer/page_profile.h"

#include "base/clock.h"
#include "base/error.h"
#include "profile/bookkeeping.h"
#include "profile/kinds.h"
#include "profile/pprof/gzip.h"
#include "profile/sampling.h"
#include "report/labels.h"

#include <stdio.h>
#include <sys/param.h>

#define NO_COLUMN SIZE_MAX

typedef VEC(uint32_t) number_vec;

/* Finds a label set by the addresses of its strings, without reading them. */
struct label_cache {
    struct interner sets; /* Of `struct wick_label`. */
    number_vec numbers;   /* The page's, for each of those. */
    number_vec pairs;     /* Scratch. */
};

static void write_signed(struct wire_writer *writer, int64_t value)
{
    wire_write_varint(writer, (uint64_t)value << 1 ^ (value < 0 ? UINT64_MAX : 0));
}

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
        write_signed(&page->sections, columns[i] == NO_COLUMN ? 0 : values[columns[i]]);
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

static bool write_section(struct page_profile *page, const struct page_section *section,
                          const uint32_t *nodes, const size_t *columns)
{
    const struct wick_profile *const profile = section->profile;
    struct wire_writer *const out = &page->sections;
    write_milliseconds(out, section->bar_ns);
    write_milliseconds(out, section->start_ns);
    write_milliseconds(out, section->end_ns);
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

    struct label_cache cache = {0};
    uint32_t labels = 0;
    wire_write_varint(out, profile->samples.count);
    for (size_t i = 0; labels != INTERNER_NONE && i < profile->samples.count; i++) {
        const struct wick_sample sample = profile_sample(profile, i);
        labels = find_label_set(page, &cache, &sample);
        write_signed(out, (int64_t)nodes[i] - (i ? nodes[i - 1] : 0));
        wire_write_varint(out, labels);
        write_values(page, sample.values, columns);
    }
    interner_free(&cache.sets);
    vec_free(&cache.numbers);
    vec_free(&cache.pairs);
    return labels != INTERNER_NONE && !out->out_of_memory && !page->stacks.is_out_of_memory;
}

int page_profile_add(struct page_profile *page, const struct page_section *section,
                     struct wick_error *err)
{
    const struct wick_profile *const profile = section->profile;
    if (page->n_sections++ == 0 && !take_types(page, profile))
        return wick_fail_memory(err);
    uint32_t *const nodes = calloc(profile->samples.count + 1, sizeof *nodes);
    size_t *const columns = calloc(page->types.count + 1, sizeof *columns);
    int status = nodes && columns ? page_stacks_add(&page->stacks, profile, nodes, err)
                                  : wick_fail_memory(err);
    if (status == WICK_OK) {
        find_columns(page, profile, columns);
        if (!write_section(page, section, nodes, columns))
            status = wick_fail_memory(err);
    }
    free(nodes);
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
}
