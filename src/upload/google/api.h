/* api.h: calls a Google API as a service account, keeping its access token fresh. */
#ifndef WICK_UPLOAD_GOOGLE_API_H
#define WICK_UPLOAD_GOOGLE_API_H

#include "upload/exporter.h"
#include "upload/google/key.h"

struct google_account {
    const char *key_file;
    struct google_key key;
    char *token;         /* NULL until one is needed. */
    int64_t renew_at_ns; /* On CLOCK_BOOTTIME, which runs during suspend. */
};

/* Reads the key, and uses no network. `key_file` must outlive the account. */
int google_account_open(struct google_account *account, const char *key_file,
                        struct wick_error *err);
void google_account_close(struct google_account *account);

struct verdict google_post_json(struct google_account *account, struct http_client *client,
                                const char *url, const byte_vec *body);

/* The usual reading, with the message and `retryDelay` of Google's error bodies. */
struct verdict google_verdict(const struct http_response *response);

#endif
