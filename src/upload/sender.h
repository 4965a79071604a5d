/* sender.h: an exporter with its client, which sends whole uploads to one destination. */
#ifndef WICK_UPLOAD_SENDER_H
#define WICK_UPLOAD_SENDER_H

#include "upload/exporter.h"

struct sender {
    const struct destination *destination;
    struct http_client *client;
    void *state;
    bool is_open;
};

/* Uses no network. The caller closes the sender either way. */
int sender_open(struct sender *sender, const struct destination *destination,
                struct wick_error *err);
void sender_close(struct sender *sender);

/* How far an upload has come. */
struct upload_progress {
    uint32_t n_arrived;            /* Parts that need not be sent again. */
    void (*record)(void *context); /* Called as each but the last arrives. May be NULL. */
    void *context;
    void (*encoded)(void *context); /* Called before the first is sent. May be NULL. */
};

/* One attempt, which stops at the first part that is to be retried. */
struct verdict sender_send(struct sender *sender, const struct upload *upload,
                           struct upload_progress *progress);

/* Whether it has no sample with a value. */
bool upload_is_empty(const struct wick_profile *profile);

void upload_draw_id(struct upload *upload);

/* A random wait that doubles with each failure in a row, up to 30 s. */
int64_t upload_backoff_ns(unsigned n_failures);

/* Where a user waits: sleeps that long, or as long as the server asked if that is more. Returns
 * false at once if it asked for more than 30 s. */
bool upload_pause(unsigned n_failures, int64_t retry_after_ns);

#endif
