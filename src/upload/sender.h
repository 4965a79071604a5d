/* sender.h: an exporter with its client, which sends uploads to one destination. */
#ifndef WICK_UPLOAD_SENDER_H
#define WICK_UPLOAD_SENDER_H

#include "upload/exporter.h"

struct sender {
    const struct exporter *exporter;
    struct http_client *client;
    void *state;
};

/* Uses no network. The caller closes the sender either way. */
int sender_open(struct sender *sender, const struct destination *destination,
                struct wick_error *err);
void sender_close(struct sender *sender);

bool sender_takes(const struct sender *sender, const char *kind);

/* Sends the first part that has not arrived, if any, and counts it if it does. */
struct verdict sender_send_part(struct sender *sender, const upload_parts *parts,
                                uint32_t *n_arrived);

/* Whether it has no sample with a value. */
bool upload_is_empty(const struct wick_profile *profile);

void upload_draw_id(struct upload *upload);

/* A random wait that doubles with each failure in a row, up to `max_ns`, or 30 s if that is 0. */
int64_t upload_backoff_ns(unsigned n_failures, int64_t max_ns);

/* Where a user waits: sleeps that long, or as long as the server asked if that is more. Returns
 * false at once if it asked for more than 30 s. */
bool upload_pause(unsigned n_failures, int64_t retry_after_ns);

#endif
