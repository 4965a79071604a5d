/* exporter.h: the services that take profiles. Each is a file or folder here, and a row of the
 * table in cli/upload/delivery_options.c. An exporter's calls all come from one thread, which may
 * block. */
#ifndef WICK_UPLOAD_EXPORTER_H
#define WICK_UPLOAD_EXPORTER_H

#include "http/client.h"

#include <wick/profile.h>

struct upload_label {
    const char *key, *value;
};

/* One profile to send. */
struct upload {
    const char *kind; /* One of wick's, or a custom profile's name. */
    const struct wick_profile *profile;
    const char *service;
    const struct upload_label *labels; /* From --label. */
    size_t n_labels;
    uint8_t id[16]; /* Random, and the same at each attempt. */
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

/* The bodies of the requests that an upload takes. */
typedef VEC(byte_vec) upload_parts;

enum verdict_kind { VERDICT_DELIVERED, VERDICT_RETRY, VERDICT_REFUSED };

struct verdict {
    enum verdict_kind kind;
    int64_t retry_after_ns; /* The least wait that the server asked for, or 0. */
    char reason[512];       /* In the server's words, where it gave any. */
};

struct exporter {
    const char *name; /* As its option. */

    /* Checks the destination, which outlives the state, without any use of the network. */
    int (*open)(const struct destination *destination, void **state, struct wick_error *err);
    void (*close)(void *state);

    /* Whether the service has a place for this kind. */
    bool (*takes)(const char *kind);

    /* Always gives the same parts for the same upload, so that a retry can skip those that have
     * arrived. The caller frees them either way. A failure is final. */
    int (*encode)(void *state, const struct upload *upload, upload_parts *parts,
                  struct wick_error *err);

    /* Sends one part, with any handshake that it needs first. */
    struct verdict (*send)(void *state, struct http_client *client, const byte_vec *part);
};

extern const struct exporter exporter_pyroscope, exporter_otlp, exporter_cloud_profiler,
    exporter_instana;

enum { N_EXPORTERS = 4 };

/* The usual reading: 2xx is delivered; no answer, 408, 429 and 5xx are retried; the rest is
 * refused. The reason has the status and the start of the body. */
struct verdict verdict_of_response(const struct http_response *response);

#endif
