/* exporter.h: the state of an exporter that posts portions to one URL. */
#ifndef WICK_UPLOAD_SERIES_EXPORTER_H
#define WICK_UPLOAD_SERIES_EXPORTER_H

#include "upload/series/series.h"

struct portion_sender {
    struct series series;
    char *url;
    char *tenant_header; /* May be NULL. */
    bool has_warned;     /* A warning that comes with every reply is logged once. */
};

/* Adds `path` to the destination's address, unless it is there already. */
int portion_sender_open(const struct destination *destination, const char *path,
                        enum series_style style, void **state, struct wick_error *err);
void portion_sender_close(void *state);

/* Every kind has a place. */
bool portion_sender_takes(const char *kind);

/* Takes two headers, and adds the tenant's. */
const struct http_response *portion_sender_post(const struct portion_sender *sender,
                                                struct http_client *client, const byte_vec *body,
                                                const char *const headers[static 2]);

/* Replaces the reason with the formatted text and the start of the server's words. */
void portion_sender_quote(struct verdict *verdict, const char *words, size_t size,
                          const char *format, ...) __attribute__((format(printf, 4, 5)));

/* Adds what to do, if the reason says that the profile is too old. */
void portion_sender_advise(struct verdict *verdict);

#endif
