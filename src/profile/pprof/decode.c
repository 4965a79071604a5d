/* decode.c: reads pprof.
 *
 * Fields may come in any order. So one pass notes where each kind of field lies, and then each kind
 * is read after those it refers to, straight into its final form. */
#include "base/error.h"
#include "base/hash_index.h"
#include "base/vec.h"
#include "profile/pprof/fields.h"
#include "profile/pprof/gzip.h"
#include "profile/pprof/wire.h"
#include "profile/validate.h"

#include <inttypes.h>
#include <sys/param.h>

/* Renumbers the ids of one of a file's tables 1, 2, 3... A zeroed map is empty.
 *
 * Most files already count that way, and then the map is one number. */
struct id_map {
    uint32_t n_dense;     /* The table starts with this many ids that stay as they are. */
    VEC(uint64_t) others; /* The ids of the rest, in order. */
    struct hash_index index;
};

/* Gives the next number to an id that is not in the map. Returns false if memory ran out. */
static bool id_map_add(struct id_map *map, uint64_t file_id)
{
    if (map->others.count == 0 && file_id == (uint64_t)map->n_dense + 1) {
        map->n_dense++;
        return true;
    }
    return vec_push(&map->others, file_id) &&
           hash_index_add(&map->index, hash_pair(file_id, 0), (uint32_t)map->others.count - 1);
}

static wick_id id_map_find_other(const struct id_map *map, uint64_t file_id)
{
    struct hash_search search = hash_index_search(&map->index, hash_pair(file_id, 0));
    for (uint32_t at; hash_index_next(&map->index, &search, &at);)
        if (map->others.items[at] == file_id)
            return map->n_dense + at + 1;
    return 0;
}

static void id_map_free(struct id_map *map)
{
    vec_free(&map->others);
    hash_index_free(&map->index);
}

/* Returns 0 if the id was never added. */
static inline wick_id id_map_find(const struct id_map *map, uint64_t file_id)
{
    return file_id - 1 < map->n_dense ? (wick_id)file_id : id_map_find_other(map, file_id);
}

struct decoder {
    struct wire_reader wire;
    struct wick_profile *profile;
    VEC(const char *) strings; /* By the file's index. */
    struct id_map mappings;
    struct id_map functions;
    struct id_map locations;
};

/* From the first top-level field with some number to the end of the last. */
struct extent {
    struct wire_slice bytes;
    size_t count;
};

static bool allocated(struct decoder *decoder, bool succeeded)
{
    if (!succeeded)
        wire_fail(&decoder->wire, WICK_ERR_MEMORY, "out of memory");
    return succeeded;
}

/* Takes the outcome of a `validate_` function that was given the profile's own `failure`. */
static bool passes(struct decoder *decoder, int status)
{
    if (status != WICK_OK)
        wire_fail(&decoder->wire, status, "%s", decoder->profile->failure.message);
    return status == WICK_OK;
}

static bool is_within(struct decoder *decoder, size_t count, size_t limit, const char *what)
{
    return passes(decoder, validate_limit(count, limit, what, &decoder->profile->failure));
}

static const char *string_at(struct decoder *decoder, uint64_t index)
{
    if (index < decoder->strings.count)
        return decoder->strings.items[index];
    wire_fail(&decoder->wire, WICK_ERR_FORMAT, "string %" PRIu64 " is not among the profile's %zu",
              index, decoder->strings.count);
    return "";
}

static uint64_t integer_of(struct decoder *decoder, const struct wire_field *field)
{
    wire_expect(&decoder->wire, field, WIRE_VARINT);
    return field->value;
}

static bool define_id(struct decoder *decoder, struct id_map *map, uint64_t id, const char *what)
{
    if (id == 0)
        wire_fail(&decoder->wire, WICK_ERR_FORMAT, "a %s has the reserved id 0", what);
    else if (id_map_find(map, id) != 0)
        wire_fail(&decoder->wire, WICK_ERR_FORMAT, "a second %s has id %" PRIu64, what, id);
    return wire_is_sound(&decoder->wire) && allocated(decoder, id_map_add(map, id));
}

static inline wick_id resolve_id(struct decoder *decoder, const struct id_map *map, uint64_t id,
                                 const char *what)
{
    const wick_id own = id_map_find(map, id);
    if (own == 0)
        wire_fail(&decoder->wire, WICK_ERR_FORMAT, "the profile has no %s with id %" PRIu64, what,
                  id);
    return own;
}

static void read_string(struct decoder *decoder, const struct wire_field *field)
{
    if (!wire_expect(&decoder->wire, field, WIRE_BYTES))
        return;
    const char *const text = (const char *)field->bytes.at;
    const size_t size = strnlen(text, (size_t)(field->bytes.end - field->bytes.at));
    if (decoder->strings.count == 0 && size != 0)
        wire_fail(&decoder->wire, WICK_ERR_FORMAT, "the first string is not the empty one");

    struct interner *const strings = &decoder->profile->strings;
    const uint32_t number = interner_add(strings, text, size);
    allocated(decoder, number != INTERNER_NONE &&
                           vec_push(&decoder->strings, interner_text(strings, number)));
}

static struct wick_value_type value_type_of(struct decoder *decoder, const struct wire_field *field)
{
    uint64_t fields[VALUE_TYPE_END] = {0};
    wire_read_integers(&decoder->wire, field, fields, VALUE_TYPE_END);
    return (struct wick_value_type){string_at(decoder, fields[VALUE_TYPE_TYPE]),
                                    string_at(decoder, fields[VALUE_TYPE_UNIT])};
}

static void read_sample_type(struct decoder *decoder, const struct wire_field *field)
{
    const struct wick_value_type type = value_type_of(decoder, field);
    allocated(decoder, vec_push(&decoder->profile->types, type));
}

static void read_mapping(struct decoder *decoder, const struct wire_field *field)
{
    uint64_t fields[MAPPING_END] = {0};
    if (!wire_read_integers(&decoder->wire, field, fields, MAPPING_END) ||
        !define_id(decoder, &decoder->mappings, fields[MAPPING_ID], "mapping"))
        return;
    const struct wick_mapping mapping = {
        .memory_start = fields[MAPPING_START],
        .memory_limit = fields[MAPPING_LIMIT],
        .file_offset = fields[MAPPING_OFFSET],
        .filename = string_at(decoder, fields[MAPPING_FILENAME]),
        .build_id = string_at(decoder, fields[MAPPING_BUILD_ID]),
        .has_functions = fields[MAPPING_HAS_FUNCTIONS],
        .has_filenames = fields[MAPPING_HAS_FILENAMES],
        .has_line_numbers = fields[MAPPING_HAS_LINE_NUMBERS],
        .has_inline_frames = fields[MAPPING_HAS_INLINE_FRAMES],
    };
    allocated(decoder, vec_push(&decoder->profile->mappings, mapping));
}

static void read_function(struct decoder *decoder, const struct wire_field *field)
{
    uint64_t fields[FUNCTION_END] = {0};
    if (!wire_read_integers(&decoder->wire, field, fields, FUNCTION_END))
        return;
    /* Pyroscope's .NET profiler leaves the id out, and refers to a function by its position. */
    if (fields[FUNCTION_ID] == 0)
        fields[FUNCTION_ID] = decoder->profile->functions.count + 1;
    if (!define_id(decoder, &decoder->functions, fields[FUNCTION_ID], "function"))
        return;
    const struct wick_function function = {
        .name = string_at(decoder, fields[FUNCTION_NAME]),
        .system_name = string_at(decoder, fields[FUNCTION_SYSTEM_NAME]),
        .filename = string_at(decoder, fields[FUNCTION_FILENAME]),
        .start_line = (int64_t)fields[FUNCTION_START_LINE],
    };
    allocated(decoder, vec_push(&decoder->profile->functions, function));
}

static void read_line(struct decoder *decoder, const struct wire_field *field,
                      struct index_range *lines)
{
    uint64_t fields[LINE_END] = {0};
    if (!wire_read_integers(&decoder->wire, field, fields, LINE_END) ||
        !is_within(decoder, ++lines->count, WICK_PROFILE_MAX_INLINE_DEPTH, "lines in a location"))
        return;
    const struct wick_line line = {
        .function = resolve_id(decoder, &decoder->functions, fields[LINE_FUNCTION], "function"),
        .line = (int64_t)fields[LINE_LINE],
        .column = (int64_t)fields[LINE_COLUMN],
    };
    allocated(decoder, vec_push(&decoder->profile->lines, line));
}

static void read_location(struct decoder *decoder, const struct wire_field *message)
{
    if (!wire_expect(&decoder->wire, message, WIRE_BYTES))
        return;
    const uint8_t *const place = decoder->wire.field;
    struct profile_location location = {.lines.first = (uint32_t)decoder->profile->lines.count};
    uint64_t id = 0;

    struct wire_slice rest = message->bytes;
    for (struct wire_field field; wire_next(&decoder->wire, &rest, &field);) {
        if (field.number == LOCATION_ID)
            id = integer_of(decoder, &field);
        else if (field.number == LOCATION_MAPPING) /* An unknown one is none, as for Go. */
            location.mapping = id_map_find(&decoder->mappings, integer_of(decoder, &field));
        else if (field.number == LOCATION_ADDRESS)
            location.address = integer_of(decoder, &field);
        else if (field.number == LOCATION_LINE)
            read_line(decoder, &field, &location.lines);
        else if (field.number == LOCATION_IS_FOLDED)
            location.is_folded = integer_of(decoder, &field);
    }
    decoder->wire.field = place;
    if (define_id(decoder, &decoder->locations, id, "location"))
        allocated(decoder, vec_push(&decoder->profile->locations, location));
}

/* Most of a large profile's bytes pass through this loop. It reads at most one frame past the
 * limit, which is enough to have the sample refused. */
static void read_frames(struct decoder *decoder, struct wire_slice list, size_t *depth)
{
    struct wick_profile *const profile = decoder->profile;
    const size_t room = MIN((size_t)(list.end - list.at), WICK_PROFILE_MAX_DEPTH + 1 - *depth);
    if (room == 0 || !allocated(decoder, vec_reserve(&profile->frames, room)))
        return;

    wick_id *const frames = profile->frames.items + profile->frames.count;
    size_t count = 0;
    while (list.at < list.end && count < room) {
        const uint64_t id = wire_read_varint(&decoder->wire, &list);
        frames[count++] = resolve_id(decoder, &decoder->locations, id, "location");
    }
    profile->frames.count += count;
    *depth += count;
}

/* Counts values past the declared number, but does not keep them. */
static void read_values(struct decoder *decoder, struct wire_slice list, size_t *count)
{
    struct wick_profile *const profile = decoder->profile;
    while (list.at < list.end) {
        const int64_t value = (int64_t)wire_read_varint(&decoder->wire, &list);
        if (++*count <= profile->types.count)
            allocated(decoder, vec_push(&profile->values, value));
    }
}

static void read_label(struct decoder *decoder, const struct wire_field *field, size_t *count)
{
    uint64_t fields[LABEL_END] = {0};
    if (!wire_read_integers(&decoder->wire, field, fields, LABEL_END))
        return;
    const char *const text = string_at(decoder, fields[LABEL_TEXT]);
    const struct wick_label label = {
        .key = string_at(decoder, fields[LABEL_KEY]),
        .text = text,
        .number = *text ? 0 : (int64_t)fields[LABEL_NUMBER],
        .unit = string_at(decoder, *text ? 0 : fields[LABEL_UNIT]),
    };
    if ((*label.text || label.number || *label.unit) && ++*count <= WICK_PROFILE_MAX_LABELS)
        allocated(decoder, vec_push(&decoder->profile->labels, label));
}

static void read_sample(struct decoder *decoder, const struct wire_field *message)
{
    if (!wire_expect(&decoder->wire, message, WIRE_BYTES))
        return;
    struct wick_profile *const profile = decoder->profile;
    const uint8_t *const place = decoder->wire.field;
    struct wick_sample shape = {0};

    struct wire_slice rest = message->bytes;
    for (struct wire_field field; wire_next(&decoder->wire, &rest, &field);) {
        if (field.number == SAMPLE_LOCATION)
            read_frames(decoder, wire_list(&decoder->wire, &field), &shape.n_locations);
        else if (field.number == SAMPLE_VALUE)
            read_values(decoder, wire_list(&decoder->wire, &field), &shape.n_values);
        else if (field.number == SAMPLE_LABEL)
            read_label(decoder, &field, &shape.n_labels);
    }
    decoder->wire.field = place;
    if (!passes(decoder, validate_sample_shape(profile, &shape, &profile->failure)))
        return;
    const struct profile_sample sample = {
        {(uint32_t)(profile->frames.count - shape.n_locations), (uint32_t)shape.n_locations},
        {(uint32_t)(profile->labels.count - shape.n_labels), (uint32_t)shape.n_labels},
    };
    allocated(decoder, vec_push(&profile->samples, sample));
}

static void read_comments(struct decoder *decoder, const struct wire_field *field)
{
    struct wick_profile *const profile = decoder->profile;
    struct wire_slice list = wire_list(&decoder->wire, field);
    while (list.at < list.end && wire_is_sound(&decoder->wire)) {
        const char *const comment = string_at(decoder, wire_read_varint(&decoder->wire, &list));
        if (is_within(decoder, profile->comments.count + 1, WICK_PROFILE_MAX_ENTRIES, "comments"))
            allocated(decoder, vec_push(&profile->comments, comment));
    }
}

static void read_time(struct decoder *decoder, const struct wire_field *field)
{
    int64_t *const time_ns = &decoder->profile->numbers[WICK_PROFILE_TIME_NS];
    if (*time_ns != 0)
        wire_fail(&decoder->wire, WICK_ERR_FORMAT,
                  "a second start time: these are several profiles, joined end to end");
    *time_ns = (int64_t)integer_of(decoder, field);
}

static void read_period_type(struct decoder *decoder, const struct wire_field *field)
{
    const struct wick_value_type type = value_type_of(decoder, field);
    decoder->profile->texts[WICK_PROFILE_PERIOD_TYPE] = type.type;
    decoder->profile->texts[WICK_PROFILE_PERIOD_UNIT] = type.unit;
}

static void read_number(struct decoder *decoder, const struct wire_field *field)
{
    const enum wick_profile_number which =
        field->number == PROFILE_DURATION ? WICK_PROFILE_DURATION_NS : WICK_PROFILE_PERIOD;
    decoder->profile->numbers[which] = (int64_t)integer_of(decoder, field);
}

static void read_text(struct decoder *decoder, const struct wire_field *field)
{
    static const enum wick_profile_text text_of_field[PROFILE_FIELD_END] = {
        [PROFILE_DROP_FRAMES] = WICK_PROFILE_DROP_FRAMES,
        [PROFILE_KEEP_FRAMES] = WICK_PROFILE_KEEP_FRAMES,
        [PROFILE_DEFAULT_SAMPLE_TYPE] = WICK_PROFILE_DEFAULT_SAMPLE_TYPE,
        [PROFILE_DOC_URL] = WICK_PROFILE_DOC_URL,
    };
    decoder->profile->texts[text_of_field[field->number]] =
        string_at(decoder, integer_of(decoder, field));
}

/* In the order of reading. The time comes first because it explains a doubled file best. */
static const struct step {
    enum profile_field number;
    void (*read)(struct decoder *decoder, const struct wire_field *field);
} steps[] = {
    {PROFILE_TIME, read_time},
    {PROFILE_STRING, read_string},
    {PROFILE_SAMPLE_TYPE, read_sample_type},
    {PROFILE_MAPPING, read_mapping},
    {PROFILE_FUNCTION, read_function},
    {PROFILE_LOCATION, read_location},
    {PROFILE_SAMPLE, read_sample},
    {PROFILE_COMMENT, read_comments},
    {PROFILE_PERIOD_TYPE, read_period_type},
    {PROFILE_PERIOD, read_number},
    {PROFILE_DURATION, read_number},
    {PROFILE_DROP_FRAMES, read_text},
    {PROFILE_KEEP_FRAMES, read_text},
    {PROFILE_DEFAULT_SAMPLE_TYPE, read_text},
    {PROFILE_DOC_URL, read_text},
};

static void survey(struct decoder *decoder, struct wire_slice rest, struct extent *extents)
{
    for (struct wire_field field; wire_next(&decoder->wire, &rest, &field);) {
        if (field.number >= PROFILE_FIELD_END)
            continue;
        struct extent *const extent = &extents[field.number];
        if (extent->count++ == 0)
            extent->bytes.at = decoder->wire.field;
        extent->bytes.end = rest.at;
        if (field.number == PROFILE_SAMPLE_TYPE)
            is_within(decoder, extent->count, WICK_PROFILE_MAX_SAMPLE_TYPES, "sample types");
        else
            is_within(decoder, extent->count, WICK_PROFILE_MAX_ENTRIES, "entries in a table");
    }
    decoder->wire.field = rest.end;
    if (extents[PROFILE_STRING].count == 0)
        wire_fail(&decoder->wire, WICK_ERR_FORMAT,
                  "the input ends with no string table: it is cut short, or not pprof");
}

/* Spares the large tables from being copied as they grow. Most samples' bytes are their frames, of
 * two bytes each. Pages that are never touched cost nothing. */
static void reserve_tables(struct decoder *decoder, const struct extent *extents)
{
    struct wick_profile *const profile = decoder->profile;
    const struct extent *const samples = &extents[PROFILE_SAMPLE];
    const size_t n_frames =
        samples->count ? (size_t)(samples->bytes.end - samples->bytes.at) / 2 : 0;
    allocated(decoder, vec_reserve(&decoder->strings, extents[PROFILE_STRING].count) &&
                           vec_reserve(&profile->functions, extents[PROFILE_FUNCTION].count) &&
                           vec_reserve(&profile->locations, extents[PROFILE_LOCATION].count) &&
                           vec_reserve(&profile->lines, 2 * extents[PROFILE_LOCATION].count) &&
                           vec_reserve(&profile->samples, samples->count) &&
                           vec_reserve(&profile->frames, n_frames));
}

static void read_profile(struct decoder *decoder, struct wire_slice input)
{
    struct extent extents[PROFILE_FIELD_END] = {0};
    survey(decoder, input, extents);
    if (wire_is_sound(&decoder->wire))
        reserve_tables(decoder, extents);
    for (const struct step *step = steps; step < steps + ARRAY_COUNT(steps); step++) {
        struct wire_slice rest = extents[step->number].bytes;
        for (struct wire_field field; wire_next(&decoder->wire, &rest, &field);)
            if (field.number == step->number)
                step->read(decoder, &field);
    }
}

int pprof_decode(const uint8_t *bytes, size_t size, struct wick_profile **profile,
                 struct wick_error *err)
{
    *profile = NULL;
    struct decoder decoder = {.wire.start = bytes, .profile = wick_profile_new()};
    if (!decoder.profile)
        return wick_fail_memory(err);

    read_profile(&decoder, (struct wire_slice){bytes, bytes + size});
    vec_free(&decoder.strings);
    id_map_free(&decoder.mappings);
    id_map_free(&decoder.functions);
    id_map_free(&decoder.locations);
    if (!wire_is_sound(&decoder.wire)) {
        wick_profile_free(decoder.profile);
        return wick_fail(err, decoder.wire.failure.code, "%s", decoder.wire.failure.message);
    }
    *profile = decoder.profile;
    return WICK_OK;
}

int wick_profile_parse(const void *bytes, size_t size, struct wick_profile **profile,
                       struct wick_error *err)
{
    return gzip_parse(bytes, size, pprof_decode, profile, err);
}
