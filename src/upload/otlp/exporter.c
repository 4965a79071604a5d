/* exporter.c: OpenTelemetry's profiles over HTTP, as binary protobuf in the schema of 1.10.
 *
 * A request holds one Profile, and so one sample type. Pyroscope takes or refuses each Profile of a
 * request by itself, so a retry of several would count some twice. */
#include "upload/series/exporter.h"
#include "base/error.h"
#include "profile/pprof/gzip.h"
#include "profile/pprof/wire.h"
#include "profile/values.h"
#include "store/log.h"
#include "upload/otlp/dictionary.h"
#include "upload/series/chunk.h"

#include <fnmatch.h>
#include <sys/param.h>

enum { REQUEST_RESOURCE_PROFILES = 1, REQUEST_DICTIONARY };
enum { RESOURCE_PROFILES_RESOURCE = 1, RESOURCE_PROFILES_SCOPES };
enum { RESOURCE_ATTRIBUTE = 1 };
enum { SCOPE_PROFILES_SCOPE = 1, SCOPE_PROFILES_PROFILE };
enum { SCOPE_NAME = 1, SCOPE_VERSION };
enum { PAIR_KEY = 1, PAIR_VALUE };
enum { TYPE_TYPE = 1, TYPE_UNIT, TYPE_END };
enum { SAMPLE_STACK = 1, SAMPLE_ATTRIBUTES, SAMPLE_LINK, SAMPLE_VALUES };
enum {
    PROFILE_SAMPLE_TYPE = 1,
    PROFILE_SAMPLE,
    PROFILE_TIME,
    PROFILE_DURATION,
    PROFILE_PERIOD_TYPE,
    PROFILE_PERIOD,
    PROFILE_ID,
    PROFILE_ATTRIBUTES = 11
};

struct request {
    const struct chunk *chunk;
    struct otlp_dictionary dictionary;
    struct wire_writer wire;
};

static void write_resource_attribute(struct wire_writer *wire, const char *key, const char *text)
{
    const size_t pair = wire_begin(wire, RESOURCE_ATTRIBUTE);
    wire_write_text(wire, PAIR_KEY, key);
    otlp_write_text_value(wire, PAIR_VALUE, text);
    wire_end(wire, pair);
}

static void write_resource(struct wire_writer *wire, const struct series *series)
{
    const size_t resource = wire_begin(wire, RESOURCE_PROFILES_RESOURCE);
    write_resource_attribute(wire, "service.name", series->service);
    for (size_t i = 0; i < series->n_fixed; i++)
        write_resource_attribute(wire, series->fixed[i].key, series->fixed[i].value);
    wire_end(wire, resource);
}

static void write_type(struct request *request, unsigned number, struct wick_value_type type)
{
    uint64_t fields[TYPE_END] = {0};
    fields[TYPE_TYPE] = otlp_string(&request->dictionary, type.type);
    fields[TYPE_UNIT] = otlp_string(&request->dictionary, type.unit);
    wire_write_integers(&request->wire, number, fields, TYPE_END);
}

static const char *find_id(const struct wick_sample *sample, const char *key)
{
    for (size_t i = 0; i < sample->n_labels; i++)
        if (strcmp(sample->labels[i].key, key) == 0 && series_is_link(&sample->labels[i]))
            return sample->labels[i].text;
    return NULL;
}

/* A link takes both ids. One alone stays an attribute. */
static void write_sample(struct request *request, const struct wick_sample *sample, int64_t value)
{
    struct otlp_dictionary *const dictionary = &request->dictionary;
    struct wire_writer *const wire = &request->wire;
    const char *const trace_id = find_id(sample, "trace_id");
    const char *const span_id = find_id(sample, "span_id");
    const uint32_t link = trace_id && span_id ? otlp_link(dictionary, trace_id, span_id) : 0;

    uint32_t attributes[SERIES_MAX_CHOSEN];
    size_t count = 0;
    for (size_t i = 0; i < sample->n_labels; i++) {
        const struct wick_label *const label = &sample->labels[i];
        if (!link || !series_is_link(label))
            attributes[count++] = otlp_text_attribute(dictionary, label->key, label->text);
    }
    const size_t message = wire_begin(wire, PROFILE_SAMPLE);
    wire_write_integer(wire, SAMPLE_STACK, otlp_stack(dictionary, sample));
    wire_write_packed(wire, SAMPLE_ATTRIBUTES, attributes, count);
    wire_write_integer(wire, SAMPLE_LINK, link);
    const size_t values = wire_begin(wire, SAMPLE_VALUES);
    wire_write_varint(wire, (uint64_t)value);
    wire_end(wire, values);
    wire_end(wire, message);
}

static void write_profile(struct request *request, size_t type)
{
    const struct chunk *const chunk = request->chunk;
    const struct wick_profile *const profile = chunk->profile;
    struct wire_writer *const wire = &request->wire;
    const size_t message = wire_begin(wire, SCOPE_PROFILES_PROFILE);

    write_type(request, PROFILE_SAMPLE_TYPE, profile->types.items[type]);
    for (size_t i = 0; i < profile->samples.count; i++) {
        const struct wick_sample sample = profile_sample(profile, i);
        if (sample.values[type] != 0)
            write_sample(request, &sample, sample.values[type]);
    }
    wire_write_fixed64(wire, PROFILE_TIME, (uint64_t)profile->numbers[WICK_PROFILE_TIME_NS]);
    wire_write_integer(wire, PROFILE_DURATION,
                       (uint64_t)MAX(profile->numbers[WICK_PROFILE_DURATION_NS], 0));
    /* OTLP has no name for a profile. Pyroscope takes the period's type for one. */
    const struct wick_value_type period = {
        chunk->name.shares_types ? chunk->name.text : profile->texts[WICK_PROFILE_PERIOD_TYPE],
        profile->texts[WICK_PROFILE_PERIOD_UNIT]};
    write_type(request, PROFILE_PERIOD_TYPE, period);
    wire_write_integer(wire, PROFILE_PERIOD, (uint64_t)profile->numbers[WICK_PROFILE_PERIOD]);

    uint8_t id[16];
    chunk_id(chunk, type, id);
    wire_write_bytes(wire, PROFILE_ID, id, sizeof id);
    if (profile->comments.count > 0) {
        const uint32_t comments =
            otlp_list_attribute(&request->dictionary, "pprof.profile.comment",
                                profile->comments.items, profile->comments.count);
        wire_write_packed(wire, PROFILE_ATTRIBUTES, &comments, 1);
    }
    wire_end(wire, message);
}

static void write_request(struct request *request, size_t type)
{
    struct wire_writer *const wire = &request->wire;
    const size_t resource_profiles = wire_begin(wire, REQUEST_RESOURCE_PROFILES);
    write_resource(wire, request->chunk->series);

    const size_t scope_profiles = wire_begin(wire, RESOURCE_PROFILES_SCOPES);
    const size_t scope = wire_begin(wire, SCOPE_PROFILES_SCOPE);
    wire_write_text(wire, SCOPE_NAME, "wick");
    wire_write_text(wire, SCOPE_VERSION, WICK_VERSION);
    wire_end(wire, scope);
    write_profile(request, type);
    wire_end(wire, scope_profiles);

    wire_end(wire, resource_profiles);
    otlp_dictionary_write(&request->dictionary, wire, REQUEST_DICTIONARY);
}

static int encode_type(const struct chunk *chunk, size_t type, upload_parts *parts,
                       struct wick_error *err)
{
    struct request request = {.chunk = chunk};
    if (!vec_push(parts, (byte_vec){0}) ||
        !otlp_dictionary_init(&request.dictionary, chunk->profile))
        return wick_fail_memory(err);
    write_request(&request, type);
    otlp_dictionary_free(&request.dictionary);

    byte_vec *const plain = &request.wire.bytes;
    const int status =
        request.wire.out_of_memory
            ? wick_fail_memory(err)
            : gzip_deflate(plain->items, plain->count, &parts->items[parts->count - 1], err);
    vec_free(plain);
    return status;
}

/* SIZE_MAX if there is none. */
static size_t find_type(const struct wick_profile *profile, const char *name, const char *unit)
{
    vec_for_each (type, &profile->types)
        if (strcmp(type->type, name) == 0 && strcmp(type->unit, unit) == 0)
            return (size_t)(type - profile->types.items);
    return SIZE_MAX;
}

/* Receivers take a CPU profile's count times its period for its time, so the two types would be
 * the same time twice. The count is the usual form, and is sent if it gives the time exactly.
 * Returns a pattern for the types to leave out. */
static const char *repeated_types(const struct chunk *chunk)
{
    const struct wick_profile *const whole = chunk->upload->profile;
    const size_t count = find_type(whole, "samples", "count");
    const size_t time = find_type(whole, "cpu", "nanoseconds");
    const char *const *const texts = chunk->profile->texts;
    if (count == SIZE_MAX || time == SIZE_MAX || chunk->name.shares_types ||
        find_type(whole, texts[WICK_PROFILE_PERIOD_TYPE], texts[WICK_PROFILE_PERIOD_UNIT]) != time)
        return "";
    for (size_t i = 0; i < whole->samples.count; i++) {
        const int64_t *const values = profile_sample(whole, i).values;
        int64_t product;
        if (__builtin_mul_overflow(values[count], whole->numbers[WICK_PROFILE_PERIOD], &product) ||
            product != values[time] || product < 0)
            return "samples?(_negative)";
    }
    return "cpu";
}

/* The default type goes first, since that is the one which viewers show. */
static int encode_chunk(const struct chunk *chunk, upload_parts *parts, struct wick_error *err)
{
    const size_t n_types = chunk->profile->types.count;
    const char *const repeated = repeated_types(chunk);
    size_t first;
    if (wick_profile_find_sample_type(chunk->upload->profile, NULL, &first, NULL) != WICK_OK)
        first = 0;
    int status = WICK_OK;
    for (size_t i = 0; status == WICK_OK && i < n_types; i++) {
        const size_t type = (first + i) % n_types;
        if (fnmatch(repeated, chunk->profile->types.items[type].type, FNM_EXTMATCH) != 0 &&
            values_total(chunk->profile, type) > 0)
            status = encode_type(chunk, type, parts, err);
    }
    return status;
}

enum { RESPONSE_PARTIAL_SUCCESS = 1 };

/* google.rpc.Status and a partial success both begin with a number and a message. */
enum { NOTICE_NUMBER = 1, NOTICE_MESSAGE };

struct notice {
    int64_t number;
    const char *message;
    size_t size;
};

static int otlp_open(const struct destination *destination, void *state, struct wick_error *err)
{
    return series_exporter_open(state, destination, "/v1development/profiles", SERIES_OPENTELEMETRY,
                                err);
}

static int otlp_encode(void *state, const struct upload *upload, upload_parts *parts,
                       struct wick_error *err)
{
    struct series_exporter *const sender = state;
    return chunks_encode(&sender->series, upload, true, encode_chunk, parts, err);
}

/* Bytes that are not protobuf give an empty notice. */
static struct notice read_notice(struct wire_slice bytes)
{
    struct wire_reader reader = {.start = bytes.at};
    struct notice notice = {.message = ""};
    for (struct wire_field field; wire_next(&reader, &bytes, &field);) {
        if (field.number == NOTICE_NUMBER && wire_expect(&reader, &field, WIRE_VARINT)) {
            notice.number = (int64_t)field.value;
        } else if (field.number == NOTICE_MESSAGE && wire_expect(&reader, &field, WIRE_BYTES)) {
            notice.message = (const char *)field.bytes.at;
            notice.size = (size_t)(field.bytes.end - field.bytes.at);
        }
    }
    return wire_is_sound(&reader) ? notice : (struct notice){.message = ""};
}

static void read_success(struct series_exporter *sender, struct wire_slice body,
                         struct verdict *verdict)
{
    struct wire_reader reader = {.start = body.at};
    struct notice partial = {.message = ""};
    for (struct wire_field field; wire_next(&reader, &body, &field);)
        if (field.number == RESPONSE_PARTIAL_SUCCESS && field.type == WIRE_BYTES)
            partial = read_notice(field.bytes);

    if (partial.number > 0) {
        verdict->kind = VERDICT_REFUSED;
        verdict_quote(verdict, partial.message, partial.size, "rejected");
    } else if (partial.size > 0 && !sender->has_warned) {
        verdict_quote(verdict, partial.message, partial.size, "accepted with a warning");
        log_line("otlp: %s", verdict->reason);
        sender->has_warned = true;
    }
}

/* OTLP would have a 500 dropped, but that is what Pyroscope answers in an outage. The queue gets
 * past an upload that is itself the cause. */
static void read_failure(long status, struct wire_slice body, struct verdict *verdict)
{
    const struct notice notice = read_notice(body); /* Pyroscope answers in plain text. */
    if (notice.size > 0 || notice.number != 0)
        verdict_quote(verdict, notice.message, notice.size, "status %ld", status);
    series_exporter_advise(verdict);
}

static struct verdict otlp_send(void *state, struct http_client *client, const byte_vec *part)
{
    static const char *const headers[] = {"Content-Type: application/x-protobuf",
                                          "Content-Encoding: gzip"};
    const struct http_response *const response = series_exporter_post(state, client, part, headers);
    struct verdict verdict = verdict_of_response(response);
    if (response->status == 0)
        return verdict;

    const uint8_t *const start = response->body.items ?: (const uint8_t *)"";
    const struct wire_slice body = {start, start + response->body.count};
    if (verdict.kind == VERDICT_DELIVERED)
        read_success(state, body, &verdict);
    else
        read_failure(response->status, body, &verdict);
    return verdict;
}

const struct exporter exporter_otlp = {
    .name = "otlp",
    .state_size = sizeof(struct series_exporter),
    .open = otlp_open,
    .close = series_exporter_close,
    .encode = otlp_encode,
    .send = otlp_send,
};
