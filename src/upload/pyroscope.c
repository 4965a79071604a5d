/* pyroscope.c: Pyroscope's Push API, a unary Connect call. A request holds one profile,
 * since a batch that fails part of the way would count twice when it is retried. */
#include "base/error.h"
#include "profile/pprof/wire.h"
#include "upload/series/chunk.h"
#include "upload/series/exporter.h"

#include <jansson.h>
#include <stdio.h>

enum { REQUEST_SERIES = 1 };
enum { SERIES_LABEL = 1, SERIES_SAMPLE };
enum { PAIR_NAME = 1, PAIR_VALUE };
enum { SAMPLE_PROFILE = 1, SAMPLE_ID };

static int pyroscope_open(const struct destination *destination, void *state,
                          struct wick_error *err)
{
    return series_exporter_open(state, destination, "/push.v1.PusherService/Push",
                                SERIES_PROMETHEUS, err);
}

static void write_label(struct wire_writer *wire, const char *name, const char *value)
{
    const size_t pair = wire_begin(wire, SERIES_LABEL);
    wire_write_text(wire, PAIR_NAME, name);
    wire_write_text(wire, PAIR_VALUE, value);
    wire_end(wire, pair);
}

static void write_id(struct wire_writer *wire, const struct chunk *chunk)
{
    uint8_t id[16];
    char text[sizeof "01234567-0123-0123-0123-0123456789ab"];
    chunk_id(chunk, 0, id);
    for (size_t i = 0, used = 0; i < sizeof id; i++)
        used += (size_t)snprintf(text + used, sizeof text - used, "%s%02x",
                                 i >= 4 && i <= 10 && i % 2 == 0 ? "-" : "", id[i]);
    wire_write_text(wire, SAMPLE_ID, text);
}

static int encode_chunk(const struct chunk *chunk, upload_parts *parts, struct wick_error *err)
{
    void *pprof;
    size_t size;
    const int status =
        wick_profile_serialize(chunk->profile, WICK_ENCODING_GZIP, &pprof, &size, err);
    if (status != WICK_OK)
        return status;

    struct wire_writer wire = {0};
    const size_t series = wire_begin(&wire, REQUEST_SERIES);
    write_label(&wire, "__name__", chunk->name.text);
    write_label(&wire, "__delta__", "false"); /* The server is not to subtract the last upload. */
    write_label(&wire, "service_name", chunk->series->service);
    for (size_t i = 0; i < chunk->series->n_fixed; i++)
        write_label(&wire, chunk->series->fixed[i].key, chunk->series->fixed[i].value);
    const size_t sample = wire_begin(&wire, SERIES_SAMPLE);
    wire_write_bytes(&wire, SAMPLE_PROFILE, pprof, size);
    write_id(&wire, chunk);
    wire_end(&wire, sample);
    wire_end(&wire, series);

    free(pprof);
    if (!wire.out_of_memory && vec_push(parts, wire.bytes))
        return WICK_OK;
    vec_free(&wire.bytes);
    return wick_fail_memory(err);
}

static int pyroscope_encode(void *state, const struct upload *upload, upload_parts *parts,
                            struct wick_error *err)
{
    struct series_exporter *const sender = state;
    return chunks_encode(&sender->series, upload, false, encode_chunk, parts, err);
}

static struct verdict pyroscope_send(void *state, struct http_client *client, const byte_vec *part)
{
    static const char *const headers[] = {"Content-Type: application/proto",
                                          "Connect-Protocol-Version: 1"};
    const struct http_response *const response = series_exporter_post(state, client, part, headers);
    struct verdict verdict = verdict_of_response(response);
    if (verdict.kind == VERDICT_DELIVERED || response->body.count == 0)
        return verdict;

    json_t *const error =
        json_loadb((const char *)response->body.items, response->body.count, 0, NULL);
    const char *const message = json_string_value(json_object_get(error, "message"));
    if (message)
        verdict_quote(&verdict, message, strlen(message), "status %ld", response->status);
    series_exporter_advise(&verdict);
    json_decref(error);
    return verdict;
}

const struct exporter exporter_pyroscope = {
    .name = "pyroscope",
    .state_size = sizeof(struct series_exporter),
    .open = pyroscope_open,
    .close = series_exporter_close,
    .encode = pyroscope_encode,
    .send = pyroscope_send,
};
