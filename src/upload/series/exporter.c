#include "upload/series/exporter.h"

#include "base/error.h"
#include "http/url.h"

#include <stdio.h>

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

int series_exporter_open(struct series_exporter *sender, const struct destination *destination,
                         const char *path, enum series_style style, struct wick_error *err)
{
    sender->series.style = style;
    sender->url = http_url_join(destination->address, "%s", path);
    const int status = sender->url ? series_check(style, destination, err) : wick_fail_memory(err);
    return status || !destination->tenant ? status : name_tenant(sender, destination->tenant, err);
}

void series_exporter_close(void *state)
{
    struct series_exporter *const sender = state;
    series_free(&sender->series);
    free(sender->url);
    free(sender->tenant_header);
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

void series_exporter_advise(struct verdict *verdict)
{
    if (strstr(verdict->reason, "ingestion window"))
        verdict_append(verdict, " (`wick push --now` gives a profile the present time)");
}
