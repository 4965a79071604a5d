#include "cli/view/http.h"

#include "base/clock.h"
#include "base/text.h"

static const struct route {
    const char *path, *content_type;
} routes[] = {
    [VIEW_CATALOG] = {"catalog", "application/json"},
    [VIEW_TIMELINE] = {"timeline", "application/json"},
    [VIEW_PROFILE] = {"profile", "application/octet-stream"},
    [VIEW_BASE] = {"base", "application/octet-stream"},
};

/* The page's own policy says what it may run and load. These are what a page cannot set. */
static const char *const safe_headers[][2] = {
    {"Cache-Control", "no-store"},
    {"Content-Security-Policy", "frame-ancestors 'none'"},
    {"Cross-Origin-Opener-Policy", "same-origin"},
    {"Cross-Origin-Resource-Policy", "same-origin"},
    {"Referrer-Policy", "no-referrer"},
    {"X-Content-Type-Options", "nosniff"},
};

static const char *parameter(struct MHD_Connection *connection, const char *name)
{
    return mhd.lookup_connection_value(connection, MHD_GET_ARGUMENT_KIND, name);
}

static int read_name(struct MHD_Connection *connection, const char *key, char name[VIEW_NAME_BYTES],
                     struct wick_error *err)
{
    if (memccpy(name, parameter(connection, key) ?: "", '\0', VIEW_NAME_BYTES))
        return WICK_OK;
    return wick_fail(err, WICK_ERR_ARGUMENT, "%s may have %d bytes at most", key,
                     VIEW_NAME_BYTES - 1);
}

static bool parse_time(const char *text, int64_t *time_ms)
{
    if (!text || !*text || text[strspn(text, "0123456789")])
        return false;
    *time_ms = strtoll(text, NULL, 10);
    return *time_ms <= INT64_MAX / NS_PER_MS;
}

static int read_range(struct MHD_Connection *connection, struct view_question *question,
                      struct wick_error *err)
{
    const char *const since = parameter(connection, "since");
    const char *const until = parameter(connection, "until");
    struct viewer_range *const range = &question->range;
    question->has_range = since || until;
    if (!question->has_range ||
        (parse_time(since, &range->since_ms) && parse_time(until, &range->until_ms) &&
         range->since_ms < range->until_ms))
        return WICK_OK;
    return wick_fail(err, WICK_ERR_ARGUMENT,
                     "a range needs since and a later until, in Unix milliseconds");
}

int view_http_read(struct MHD_Connection *connection, const char *path,
                   struct view_question *question, struct wick_error *err)
{
    for (enum view_subject subject = 0; subject < ARRAY_COUNT(routes); subject++) {
        if (strcmp(path, routes[subject].path) != 0)
            continue;
        *question = (struct view_question){.subject = subject};
        return read_name(connection, "kind", question->kind, err)
                   ?: read_name(connection, "type", question->type, err)
                      ?: read_range(connection, question, err);
    }
    return wick_fail(err, WICK_ERR_NOT_FOUND, "there is no such page");
}

static enum MHD_Result respond(struct MHD_Connection *connection, unsigned status,
                               const char *content_type, void *body, size_t size)
{
    struct MHD_Response *const response =
        mhd.create_response_from_buffer(size, body, MHD_RESPMEM_MUST_COPY);
    if (!response)
        return MHD_NO;
    bool is_whole = mhd.add_response_header(response, "Content-Type", content_type);
    for (size_t i = 0; i < ARRAY_COUNT(safe_headers); i++)
        is_whole &= mhd.add_response_header(response, safe_headers[i][0], safe_headers[i][1]);
    if (status == MHD_HTTP_METHOD_NOT_ALLOWED)
        mhd.add_response_header(response, "Allow", "GET, HEAD");
    const enum MHD_Result result =
        is_whole ? mhd.queue_response(connection, status, response) : MHD_NO;
    mhd.destroy_response(response);
    return result;
}

enum MHD_Result view_http_page(struct MHD_Connection *connection, const byte_vec *html)
{
    return respond(connection, MHD_HTTP_OK, "text/html; charset=utf-8", html->items, html->count);
}

enum MHD_Result view_http_answer(struct MHD_Connection *connection, enum view_subject subject,
                                 const byte_vec *answer)
{
    return respond(connection, MHD_HTTP_OK, routes[subject].content_type, answer->items,
                   answer->count);
}

enum MHD_Result view_http_refuse(struct MHD_Connection *connection, unsigned status,
                                 const char *reason)
{
    char *const line = text_escape(reason);
    if (!line)
        return MHD_NO;
    const size_t length = strlen(line);
    line[length] = '\n';
    const enum MHD_Result result =
        respond(connection, status, "text/plain; charset=utf-8", line, length + 1);
    free(line);
    return result;
}

enum MHD_Result view_http_fail(struct MHD_Connection *connection, const struct wick_error *err)
{
    const unsigned status = err->code == WICK_ERR_ARGUMENT    ? MHD_HTTP_BAD_REQUEST
                            : err->code == WICK_ERR_NOT_FOUND ? MHD_HTTP_NOT_FOUND
                                                              : MHD_HTTP_INTERNAL_SERVER_ERROR;
    return view_http_refuse(connection, status, err->message);
}
