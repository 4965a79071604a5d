/* exporter.h: the services that take profiles. Each is a file or folder here, and a row of the
 * table in cli/upload/delivery_options.c. Its `encode` may run in one thread while its `send`
 * blocks in another. */
#ifndef WICK_UPLOAD_EXPORTER_H
#define WICK_UPLOAD_EXPORTER_H

#include "http/client.h"

#include <wick/profile.h>

struct upload_label {
    const char *key, *value;
};

/* One profile to send. */
struct upload {
    const char *kind;                   /* One of wick's, or a custom profile's name. */
    const struct wick_profile *profile; /* Has a time. */
    const char *service;
    const struct upload_label *labels; /* From --label. */
    size_t n_labels;
    uint8_t id[16];   /* Random. */
    const char *host; /* The machine that it is from. May be NULL. */
};

/* What the user gave for one exporter. Secrets never go into a message. */
struct destination {
    const struct exporter *exporter;
    const char *address; /* The option's value: a URL with no credentials in it, or a project. */
    const char *service;
    const struct upload_label *labels;
    size_t n_labels;
    const char *tenant;   /* Pyroscope's. May be NULL. */
    const char *key_file; /* Cloud Profiler's. May be NULL. */
    const char *endpoint; /* In place of Cloud Profiler's own. May be NULL. */
    /* Instana's: the process to announce, which may change. NULL for this one. */
    const _Atomic pid_t *pid;
    struct http_settings http;
};

/* The bodies of the requests that an upload takes. They are made once, so that a retry is byte for
 * byte the first attempt. */
typedef VEC(byte_vec) upload_parts;

static inline void upload_parts_free(upload_parts *parts)
{
    vec_for_each (part, parts)
        vec_free(part);
    vec_free(parts);
}

enum verdict_kind {
    VERDICT_DELIVERED,
    VERDICT_RETRY,
    VERDICT_DENIED, /* The credentials are at fault, so it may pass once they are replaced. */
    VERDICT_REFUSED,
};

struct verdict {
    enum verdict_kind kind;
    int64_t retry_after_ns; /* The least wait that the server asked for, or 0. */
    char reason[512];       /* In the server's words, where it gave any. */
};

struct exporter {
    const char *name; /* As its option. */

    /* Checks the destination, which outlives the state, without any use of the network. The state
     * starts as zeros, and is closed either way. `close` may be NULL. */
    size_t state_size;
    int (*open)(const struct destination *destination, void *state, struct wick_error *err);
    void (*close)(void *state);

    /* The longest wait between failures, if the service wants more than 30 s. */
    int64_t max_backoff_ns;

    /* Whether the service has a place for this kind. NULL if it has for all. */
    bool (*takes)(const char *kind);

    /* The caller frees the parts either way. A failure is final. */
    int (*encode)(void *state, const struct upload *upload, upload_parts *parts,
                  struct wick_error *err);

    /* Sends one part, with any handshake that it needs first. */
    struct verdict (*send)(void *state, struct http_client *client, const byte_vec *part);
};

extern const struct exporter exporter_pyroscope, exporter_otlp, exporter_cloud_profiler,
    exporter_instana;

enum { N_EXPORTERS = 4 };

/* The usual reading: 2xx is delivered; no answer, 408, 429 and 5xx are retried; 401, 403 and 407
 * are denied; the rest is refused. The reason has the status and the start of the body. */
struct verdict verdict_of_response(const struct http_response *response);

/* Replaces the reason with the formatted text and the start of the server's words, on one line. */
void verdict_quote(struct verdict *verdict, const char *words, size_t size, const char *format, ...)
    __attribute__((format(printf, 4, 5)));

void verdict_append(struct verdict *verdict, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

#endif
