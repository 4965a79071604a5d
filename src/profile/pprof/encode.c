/* encode.c: writes pprof. The same profile always gives the same bytes. */
#include "base/error.h"
#include "base/utf8.h"
#include "profile/pprof/fields.h"
#include "profile/pprof/gzip.h"
#include "profile/pprof/wire.h"
#include "profile/string_set.h"
#include "profile/validate.h"

struct encoder {
    struct wire_writer wire;
    const struct wick_profile *profile;
    struct string_set used; /* The string table, after the "" that starts it. */
};

static uint64_t string_number(struct encoder *encoder, const char *text)
{
    if (!*text)
        return 0;
    uint32_t number;
    if (!string_set_add(&encoder->used, text, &number))
        encoder->wire.out_of_memory = true;
    return (uint64_t)number + 1;
}

static void write_value_type(struct encoder *encoder, unsigned number, struct wick_value_type type)
{
    uint64_t fields[VALUE_TYPE_END] = {0};
    fields[VALUE_TYPE_TYPE] = string_number(encoder, type.type);
    fields[VALUE_TYPE_UNIT] = string_number(encoder, type.unit);
    wire_write_integers(&encoder->wire, number, fields, VALUE_TYPE_END);
}

static const char *unit_to_write(const struct wick_label *label)
{
    if (*label->text || label->number != 0 || *label->unit)
        return label->unit;
    const bool is_size = strcmp(label->key, "request") == 0 || strcmp(label->key, "alignment") == 0;
    return is_size ? "bytes" : label->key;
}

static void write_label(struct encoder *encoder, const struct wick_label *label)
{
    uint64_t fields[LABEL_END] = {[LABEL_NUMBER] = (uint64_t)label->number};
    fields[LABEL_KEY] = string_number(encoder, label->key);
    fields[LABEL_TEXT] = string_number(encoder, label->text);
    fields[LABEL_UNIT] = string_number(encoder, unit_to_write(label));
    wire_write_integers(&encoder->wire, SAMPLE_LABEL, fields, LABEL_END);
}

static void write_sample(struct encoder *encoder, size_t index)
{
    struct wire_writer *const wire = &encoder->wire;
    const struct wick_sample sample = profile_sample(encoder->profile, index);
    const size_t message = wire_begin(wire, PROFILE_SAMPLE);

    if (sample.n_locations > 0) {
        const size_t stack = wire_begin(wire, SAMPLE_LOCATION);
        wire_write_varints(wire, sample.locations, sample.n_locations);
        wire_end(wire, stack);
    }
    const size_t values = wire_begin(wire, SAMPLE_VALUE);
    for (size_t i = 0; i < sample.n_values; i++)
        wire_write_varint(wire, (uint64_t)sample.values[i]);
    wire_end(wire, values);
    for (size_t i = 0; i < sample.n_labels; i++)
        write_label(encoder, &sample.labels[i]);
    wire_end(wire, message);
}

static void write_mapping(struct encoder *encoder, size_t index)
{
    const struct wick_mapping *const mapping = &encoder->profile->mappings.items[index];
    uint64_t fields[MAPPING_END] = {
        [MAPPING_ID] = index + 1,
        [MAPPING_START] = mapping->memory_start,
        [MAPPING_LIMIT] = mapping->memory_limit,
        [MAPPING_OFFSET] = mapping->file_offset,
        [MAPPING_HAS_FUNCTIONS] = mapping->has_functions,
        [MAPPING_HAS_FILENAMES] = mapping->has_filenames,
        [MAPPING_HAS_LINE_NUMBERS] = mapping->has_line_numbers,
        [MAPPING_HAS_INLINE_FRAMES] = mapping->has_inline_frames,
    };
    fields[MAPPING_FILENAME] = string_number(encoder, mapping->filename);
    fields[MAPPING_BUILD_ID] = string_number(encoder, mapping->build_id);
    wire_write_integers(&encoder->wire, PROFILE_MAPPING, fields, MAPPING_END);
}

static void write_location(struct encoder *encoder, size_t index)
{
    struct wire_writer *const wire = &encoder->wire;
    const struct wick_location location = profile_location(encoder->profile, index);
    const size_t message = wire_begin(wire, PROFILE_LOCATION);

    wire_write_integer(wire, LOCATION_ID, index + 1);
    wire_write_integer(wire, LOCATION_MAPPING, location.mapping);
    wire_write_integer(wire, LOCATION_ADDRESS, location.address);
    for (size_t i = 0; i < location.n_lines; i++) {
        const uint64_t fields[LINE_END] = {
            [LINE_FUNCTION] = location.lines[i].function,
            [LINE_LINE] = (uint64_t)location.lines[i].line,
            [LINE_COLUMN] = (uint64_t)location.lines[i].column,
        };
        wire_write_integers(wire, LOCATION_LINE, fields, LINE_END);
    }
    wire_write_integer(wire, LOCATION_IS_FOLDED, location.is_folded);
    wire_end(wire, message);
}

static void write_function(struct encoder *encoder, size_t index)
{
    const struct wick_function *const function = &encoder->profile->functions.items[index];
    uint64_t fields[FUNCTION_END] = {
        [FUNCTION_ID] = index + 1,
        [FUNCTION_START_LINE] = (uint64_t)function->start_line,
    };
    fields[FUNCTION_NAME] = string_number(encoder, function->name);
    fields[FUNCTION_SYSTEM_NAME] = string_number(encoder, function->system_name);
    fields[FUNCTION_FILENAME] = string_number(encoder, function->filename);
    wire_write_integers(&encoder->wire, PROFILE_FUNCTION, fields, FUNCTION_END);
}

static void write_text(struct encoder *encoder, unsigned number, enum wick_profile_text text)
{
    wire_write_integer(&encoder->wire, number,
                       string_number(encoder, encoder->profile->texts[text]));
}

static void write_header(struct encoder *encoder)
{
    struct wire_writer *const wire = &encoder->wire;
    const struct wick_profile *const profile = encoder->profile;

    for (size_t i = 0; i < profile->types.count; i++)
        write_value_type(encoder, PROFILE_SAMPLE_TYPE, profile->types.items[i]);
    write_text(encoder, PROFILE_DROP_FRAMES, WICK_PROFILE_DROP_FRAMES);
    write_text(encoder, PROFILE_KEEP_FRAMES, WICK_PROFILE_KEEP_FRAMES);
    write_text(encoder, PROFILE_DEFAULT_SAMPLE_TYPE, WICK_PROFILE_DEFAULT_SAMPLE_TYPE);
    write_text(encoder, PROFILE_DOC_URL, WICK_PROFILE_DOC_URL);
    wire_write_integer(wire, PROFILE_TIME, (uint64_t)profile->numbers[WICK_PROFILE_TIME_NS]);
    wire_write_integer(wire, PROFILE_DURATION,
                       (uint64_t)profile->numbers[WICK_PROFILE_DURATION_NS]);
    wire_write_integer(wire, PROFILE_PERIOD, (uint64_t)profile->numbers[WICK_PROFILE_PERIOD]);

    const struct wick_value_type period_type = {profile->texts[WICK_PROFILE_PERIOD_TYPE],
                                                profile->texts[WICK_PROFILE_PERIOD_UNIT]};
    if (*period_type.type || *period_type.unit)
        write_value_type(encoder, PROFILE_PERIOD_TYPE, period_type);
    if (profile->comments.count > 0) {
        const size_t list = wire_begin(wire, PROFILE_COMMENT);
        for (size_t i = 0; i < profile->comments.count; i++)
            wire_write_varint(wire, string_number(encoder, profile->comments.items[i]));
        wire_end(wire, list);
    }
}

/* Strict protobuf readers refuse a whole file for one string that is not UTF-8. */
static void write_string(struct wire_writer *wire, const char *text)
{
    if (utf8_is_valid(text)) {
        wire_write_bytes(wire, PROFILE_STRING, text, strlen(text));
        return;
    }
    char *const repaired = utf8_repair(text);
    if (repaired)
        wire_write_bytes(wire, PROFILE_STRING, repaired, strlen(repaired));
    else
        wire->out_of_memory = true;
    free(repaired);
}

/* The strings go last and all are in use, so a file that is cut anywhere is refused. */
static int encode(const struct wick_profile *profile, byte_vec *out, struct wick_error *err)
{
    struct encoder encoder = {.profile = profile};
    write_header(&encoder);
    for (size_t i = 0; i < profile->samples.count; i++)
        write_sample(&encoder, i);
    for (size_t i = 0; i < profile->mappings.count; i++)
        write_mapping(&encoder, i);
    for (size_t i = 0; i < profile->locations.count; i++)
        write_location(&encoder, i);
    for (size_t i = 0; i < profile->functions.count; i++)
        write_function(&encoder, i);
    write_string(&encoder.wire, "");
    vec_for_each (text, &encoder.used.strings)
        write_string(&encoder.wire, *text);

    string_set_free(&encoder.used);
    *out = encoder.wire.bytes;
    if (encoder.wire.out_of_memory)
        return wick_fail_memory(err);
    return validate_limit(out->count, WICK_PROFILE_MAX_BYTES, "bytes in a profile", err);
}

int wick_profile_serialize(const struct wick_profile *profile, enum wick_encoding encoding,
                           void **bytes, size_t *size, struct wick_error *err)
{
    *bytes = NULL;
    *size = 0;
    if (encoding != WICK_ENCODING_GZIP && encoding != WICK_ENCODING_PLAIN)
        return wick_fail(err, WICK_ERR_ARGUMENT, "there is no encoding %d", (int)encoding);

    byte_vec out = {0};
    int status = wick_profile_validate(profile, err);
    if (status == WICK_OK)
        status = encode(profile, &out, err);
    if (status == WICK_OK && encoding == WICK_ENCODING_GZIP) {
        byte_vec gzipped = {0};
        status = gzip_deflate(out.items, out.count, &gzipped, err);
        vec_free(&out);
        out = gzipped;
    }
    if (status != WICK_OK)
        vec_free(&out);
    *bytes = out.items;
    *size = out.count;
    return status;
}
