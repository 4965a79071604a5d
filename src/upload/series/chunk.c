#include "upload/series/chunk.h"

#include "base/error.h"
#include "upload/sanitize.h"
#include "upload/series/fold.h"
#include "upload/series/stack_copy.h"

#include <stdio.h>
#include <sys/param.h>

enum {
    MAX_TYPE_BYTES = 128,
    /* The server takes profiles of one series and millisecond for replicas, and keeps one. */
    SPACING_NS = 1000000,
    /* About the most that each takes as pprof, without its strings. */
    ID_BYTES = 3,
    VALUE_BYTES = 8,
    ENTRY_BYTES = 20,
};

struct splitter {
    const struct wick_profile *whole;
    struct series *series;
    struct pruning pruning;
    bool copies_mappings;
    VEC(size_t) negative_types;
    struct id_tables counted; /* The number, from 1, of the last chunk to hold each entry. */
    wick_id *counted_strings;
};

static int find_negative_types(struct splitter *splitter, struct wick_error *err)
{
    const struct wick_profile *const whole = splitter->whole;
    for (size_t type = 0; type < whole->types.count; type++) {
        int64_t least = 0;
        for (size_t at = type; at < whole->values.count; at += whole->types.count)
            least = MIN(least, whole->values.items[at]);
        if (least == INT64_MIN)
            return wick_fail(err, WICK_ERR_LIMIT, "a value of -2^63 cannot be sent");
        if (least < 0 && !vec_push(&splitter->negative_types, type))
            return wick_fail_memory(err);
    }
    return WICK_OK;
}

static bool is_new(wick_id *counted, wick_id id, wick_id mark)
{
    const bool was_absent = counted[id] != mark;
    counted[id] = mark;
    return was_absent;
}

static size_t string_bytes(struct splitter *splitter, const char *text, wick_id mark)
{
    const size_t size = strlen(text);
    const uint32_t number = interner_find(&splitter->whole->strings, text, size);
    const bool is_shared =
        number != INTERNER_NONE && !is_new(splitter->counted_strings, number, mark);
    return is_shared ? 0 : ID_BYTES + size;
}

static size_t location_bytes(struct splitter *splitter, wick_id id, wick_id mark)
{
    const struct wick_location location = profile_location(splitter->whole, id - 1);
    size_t size = (size_t)ENTRY_BYTES * (location.n_lines ? 1 + location.n_lines : 4);
    for (size_t i = 0; i < location.n_lines; i++) {
        const wick_id called = location.lines[i].function;
        const struct wick_function *const function = &splitter->whole->functions.items[called - 1];
        if (is_new(splitter->counted.functions, called, mark))
            size += ENTRY_BYTES + string_bytes(splitter, function->name, mark) +
                    string_bytes(splitter, function->system_name, mark) +
                    string_bytes(splitter, function->filename, mark);
    }
    return size;
}

/* What a sample adds to a chunk. Should the guess be too low, the chunk is folded. */
static size_t sample_bytes(struct splitter *splitter, size_t index, wick_id mark)
{
    const struct wick_sample sample = profile_sample(splitter->whole, index);
    size_t size = ENTRY_BYTES + sample.n_locations * ID_BYTES +
                  (sample.n_values + splitter->negative_types.count) * VALUE_BYTES;
    for (size_t i = 0; i < sample.n_labels; i++)
        size += ENTRY_BYTES / 2 + string_bytes(splitter, sample.labels[i].text, mark);
    for (size_t i = 0; i < sample.n_locations; i++)
        if (is_new(splitter->counted.locations, sample.locations[i], mark))
            size += location_bytes(splitter, sample.locations[i], mark);
    return size + (splitter->copies_mappings ? chunk_copied_bytes(splitter->whole, &sample) : 0);
}

static size_t find_end(struct splitter *splitter, size_t first, wick_id mark)
{
    const size_t limit = MIN(splitter->whole->samples.count, first + CHUNK_MAX_SAMPLES);
    size_t end = first;
    for (size_t size = 0; end < limit; end++) {
        size += sample_bytes(splitter, end, mark);
        if (size > CHUNK_MAX_BYTES && end > first)
            break;
    }
    return end;
}

struct type_name {
    char text[MAX_TYPE_BYTES];
};

/* Colons separate the parts of a profile type's id, and a hyphen is refused. */
static struct type_name type_name(const char *text, const char *otherwise)
{
    struct type_name name;
    sanitize_identifier(name.text, sizeof name.text, *text ? text : otherwise);
    return name;
}

static void add_type(struct wick_profile *profile, struct wick_value_type type, const char *suffix)
{
    char name[2 * MAX_TYPE_BYTES];
    snprintf(name, sizeof name, "%s%s", type_name(type.type, "samples").text, suffix);
    wick_profile_add_sample_type(profile, name, type_name(type.unit, "count").text);
}

static void write_header(const struct splitter *splitter, size_t number, struct wick_profile *to)
{
    const struct wick_profile *const whole = splitter->whole;
    vec_for_each (type, &whole->types)
        add_type(to, *type, "");
    vec_for_each (type, &splitter->negative_types)
        add_type(to, whole->types.items[*type], "_negative");

    struct wick_value_type period = {whole->texts[WICK_PROFILE_PERIOD_TYPE],
                                     whole->texts[WICK_PROFILE_PERIOD_UNIT]};
    if (!*period.type)
        period = whole->types.items[whole->types.count - 1];
    wick_profile_set_text(to, WICK_PROFILE_PERIOD_TYPE, type_name(period.type, "samples").text);
    wick_profile_set_text(to, WICK_PROFILE_PERIOD_UNIT, type_name(period.unit, "count").text);
    wick_profile_set_number(to, WICK_PROFILE_PERIOD, MAX(whole->numbers[WICK_PROFILE_PERIOD], 1));

    const char *const chosen = whole->texts[WICK_PROFILE_DEFAULT_SAMPLE_TYPE];
    if (*chosen)
        wick_profile_set_text(to, WICK_PROFILE_DEFAULT_SAMPLE_TYPE, type_name(chosen, "").text);
    const int64_t time_ns = whole->numbers[WICK_PROFILE_TIME_NS];
    int64_t later_ns;
    if (time_ns > 0 && !__builtin_add_overflow(time_ns, number * SPACING_NS, &later_ns))
        wick_profile_set_number(to, WICK_PROFILE_TIME_NS, later_ns);
}

static void copy_sample(const struct splitter *splitter, size_t index, struct stack_copy *copy)
{
    struct wick_sample sample = profile_sample(splitter->whole, index);
    int64_t values[2 * WICK_PROFILE_MAX_SAMPLE_TYPES];
    bool is_empty = true;
    for (size_t i = 0; i < sample.n_values; i++) {
        values[i] = MAX(sample.values[i], 0);
        is_empty &= sample.values[i] == 0;
    }
    vec_for_each (type, &splitter->negative_types)
        values[sample.n_values++] = MAX(-sample.values[*type], 0);

    struct series_labels labels;
    if (is_empty || !profile_allocated(copy->to, series_choose(splitter->series, &sample, &labels)))
        return;
    sample.values = values;
    sample.labels = labels.items;
    sample.n_labels = labels.count;
    stack_copy_stack(copy, &sample, SIZE_MAX);
    wick_profile_add_sample(copy->to, &sample);
}

static struct wick_profile *copy_chunk(const struct splitter *splitter, size_t first, size_t end,
                                       size_t number)
{
    struct stack_copy copy;
    if (!stack_copy_begin(&copy, splitter->whole, &splitter->pruning))
        return NULL;
    write_header(splitter, number, copy.to);
    for (size_t i = first; i < end; i++)
        copy_sample(splitter, i, &copy);
    return stack_copy_end(&copy);
}

static int split(struct splitter *splitter, const struct upload *upload, chunk_encoder *encode,
                 upload_parts *parts, struct wick_error *err)
{
    struct chunk chunk = {upload, splitter->series, profile_name(upload), NULL, 0};
    const size_t count = splitter->whole->samples.count;
    size_t first = 0;
    int status;
    do {
        const size_t end =
            chunk.name.is_snapshot ? count : find_end(splitter, first, (wick_id)chunk.number + 1);
        struct wick_profile *profile = copy_chunk(splitter, first, end, chunk.number);
        status = chunk_fold(&profile, splitter->copies_mappings, err);
        chunk.profile = profile;
        if (status == WICK_OK)
            status = encode(&chunk, parts, err);
        wick_profile_free(profile);
        first = end;
        chunk.number++;
    } while (status == WICK_OK && first < count);
    return status;
}

int chunks_encode(struct series *series, const struct upload *upload, bool copies_mappings,
                  chunk_encoder *encode, upload_parts *parts, struct wick_error *err)
{
    struct splitter splitter = {
        .whole = upload->profile, .series = series, .copies_mappings = copies_mappings};
    if (splitter.whole->types.count == 0)
        return wick_fail(err, WICK_ERR_FORMAT, "the profile has no sample types");
    if (!id_tables_init(&splitter.counted, splitter.whole))
        return wick_fail_memory(err);

    splitter.counted_strings = calloc(splitter.whole->strings.entries.count + 1, sizeof(wick_id));
    int status =
        splitter.counted_strings ? series_begin(series, upload, err) : wick_fail_memory(err);
    if (status == WICK_OK)
        status = pruning_init(&splitter.pruning, splitter.whole, err);
    if (status == WICK_OK)
        status = find_negative_types(&splitter, err);
    if (status == WICK_OK)
        status = split(&splitter, upload, encode, parts, err);
    vec_free(&splitter.negative_types);
    pruning_free(&splitter.pruning);
    id_tables_free(&splitter.counted);
    free(splitter.counted_strings);
    return status;
}

void chunk_id(const struct chunk *chunk, size_t type, uint8_t id[static 16])
{
    const uint64_t place = (uint64_t)chunk->number << 16 | type;
    memcpy(id, chunk->upload->id, sizeof chunk->upload->id);
    for (unsigned i = 0; i < 6; i++)
        id[15 - i] ^= (uint8_t)(place >> 8 * i);
    id[6] = (id[6] & 0x0f) | 0x40; /* Version 4, */
    id[8] = (id[8] & 0x3f) | 0x80; /* of the usual variant. */
}
