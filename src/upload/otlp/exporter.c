/* exporter.c: OpenTelemetry's profiles over HTTP, as binary protobuf. */
#include "upload/series/exporter.h"
#include "profile/pprof/wire.h"
#include "store/log.h"
#include "upload/otlp/request.h"

#include <inttypes.h>

enum { RESPONSE_PARTIAL_SUCCESS = 1 };

/* google.rpc.Status and a partial success both begin with a number and a message. */
enum { NOTICE_NUMBER = 1, NOTICE_MESSAGE };

struct notice {
    int64_t number;
    const char *message;
    size_t size;
};

static int otlp_open(const struct destination *destination, void **state, struct wick_error *err)
{
    return series_exporter_open(destination, "/v1development/profiles", SERIES_OPENTELEMETRY, state,
                                err);
}

static int otlp_encode(void *state, const struct upload *upload, upload_parts *parts,
                       struct wick_error *err)
{
    struct series_exporter *const sender = state;
    return chunks_encode(&sender->series, upload, true, otlp_request_encode, parts, err);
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
        verdict_quote(verdict, partial.message, partial.size,
                      "%" PRId64 " of its sample types rejected", partial.number);
    } else if (partial.size > 0 && !sender->has_warned) {
        verdict_quote(verdict, partial.message, partial.size, "accepted with a warning");
        log_line("otlp: %s", verdict->reason);
        sender->has_warned = true;
    }
}

static void read_failure(long status, struct wire_slice body, struct verdict *verdict)
{
    /* OTLP forbids retrying any other. */
    if (verdict->kind == VERDICT_RETRY && status != HTTP_TOO_MANY && status != HTTP_BAD_GATEWAY &&
        status != HTTP_BUSY && status != HTTP_GATEWAY_TIMEOUT)
        verdict->kind = VERDICT_REFUSED;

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
    .open = otlp_open,
    .close = series_exporter_close,
    .encode = otlp_encode,
    .send = otlp_send,
};
