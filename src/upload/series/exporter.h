/* exporter.h: the state of an exporter that posts chunks to one URL. */
#ifndef WICK_UPLOAD_SERIES_EXPORTER_H
#define WICK_UPLOAD_SERIES_EXPORTER_H

#include "upload/series/series.h"

struct series_exporter {
    struct series series;
    char *url;
    char *tenant_header; /* May be NULL. */
    bool has_warned;     /* A warning that comes with every reply is logged once. */
};

/* Adds `path` to the destination's address, unless it is there already. */
int series_exporter_open(struct series_exporter *sender, const struct destination *destination,
                         const char *path, enum series_style style, struct wick_error *err);
void series_exporter_close(void *state);

/* Takes two headers, and adds the tenant's. */
const struct http_response *series_exporter_post(const struct series_exporter *sender,
                                                 struct http_client *client, const byte_vec *body,
                                                 const char *const headers[static 2]);

/* Adds what to do, if the reason says that the profile is too old. */
void series_exporter_advise(struct verdict *verdict);

#endif
