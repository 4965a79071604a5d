#include "upload/series/exporter.h"

#include "base/error.h"
#include "http/url.h"
#include "upload/sanitize.h"

#include <stdarg.h>
#include <stdio.h>
#include <sys/param.h>

enum { MAX_QUOTED_BYTES = 380 };

static int name_tenant(struct series_exporter *sender, const char *tenant, struct wick_error *err)
{
    for (const char *at = tenant; *at; at++)
        if ((unsigned char)*at <= ' ' || (unsigned char)*at > '~')
            return wick_fail(err, WICK_ERR_ARGUMENT,
                             "the tenant may have only printable ASCII, and no spaces");
    char *header;
    if (asprintf(&header, "X-Scope-OrgID: %s", tenant) < 0)
        return wick_fail_memory(err);
    sender->tenant_header = header;
    return WICK_OK;
}

int series_exporter_open(const struct destination *destination, const char *path,
                         enum series_style style, void **state, struct wick_error *err)
{
    struct series_exporter *const sender = calloc(1, sizeof *sender);
    if (!sender)
        return wick_fail_memory(err);
    sender->series.style = style;
    sender->url = http_url_join(destination->address, "%s", path);
    int status = sender->url ? series_check(style, destination, err) : wick_fail_memory(err);
    if (status == WICK_OK && destination->tenant && *destination->tenant)
        status = name_tenant(sender, destination->tenant, err);
    if (status == WICK_OK)
        *state = sender;
    else
        series_exporter_close(sender);
    return status;
}

void series_exporter_close(void *state)
{
    struct series_exporter *const sender = state;
    if (!sender)
        return;
    series_free(&sender->series);
    free(sender->url);
    free(sender->tenant_header);
    free(sender);
}

bool series_exporter_takes(const char *kind)
{
    (void)kind;
    return true;
}

const struct http_response *series_exporter_post(const struct series_exporter *sender,
                                                 struct http_client *client, const byte_vec *body,
                                                 const char *const headers[static 2])
{
    const struct http_request request = {
        .method = "POST",
        .url = sender->url,
        .headers = (const char *const[]){headers[0], headers[1], sender->tenant_header, NULL},
        .body = body->items,
        .size = body->count,
        .is_authorized = true,
    };
    return http_send(client, &request);
}

void series_exporter_quote(struct verdict *verdict, const char *words, size_t size,
                           const char *format, ...)
{
    char lead[64], start[sizeof verdict->reason], clipped[MAX_QUOTED_BYTES];
    va_list args;
    va_start(args, format);
    vsnprintf(lead, sizeof lead, format, args);
    va_end(args);
    snprintf(start, sizeof start, "%.*s", (int)MIN(size, sizeof start), words);
    snprintf(verdict->reason, sizeof verdict->reason, "%s%s%s", lead, size ? ": " : "",
             sanitize_text(clipped, sizeof clipped, start));
}

void series_exporter_advise(struct verdict *verdict)
{
    const size_t used = strlen(verdict->reason);
    if (strstr(verdict->reason, "ingestion window"))
        snprintf(verdict->reason + used, sizeof verdict->reason - used,
                 " (`wick push --now` gives a profile the present time)");
}
