/* exporter.c: Google Cloud Profiler's CreateOfflineProfile, in its REST form. */
#include "base/base64.h"
#include "base/clock.h"
#include "base/error.h"
#include "profile/kinds.h"
#include "upload/google/api.h"
#include "upload/google/deployment.h"
#include "upload/sample_types.h"

#include <inttypes.h>

/* `mutex` is left out: it has the same waits as `block`, and the service would blend the two. */
static const struct profile_type {
    const char *kind, *name;
} profile_types[] = {
    {"cpu", "CPU"},         {"wall", "WALL"},         {"heap", "HEAP"},
    {"peak", "PEAK_HEAP"},  {"allocs", "HEAP_ALLOC"}, {"block", "CONTENTION"},
    {"threads", "THREADS"},
};

struct cloud_profiler {
    const char *project;
    char *url;
    struct google_account account;
};

static const struct profile_type *find_type(const char *kind)
{
    for (size_t i = 0; i < ARRAY_COUNT(profile_types); i++)
        if (strcmp(profile_types[i].kind, kind) == 0)
            return &profile_types[i];
    return NULL;
}

static bool cloud_takes(const char *kind)
{
    return find_type(kind) != NULL;
}

static void cloud_close(void *state)
{
    struct cloud_profiler *const cloud = state;
    google_account_close(&cloud->account);
    free(cloud->url);
}

static int cloud_open(const struct destination *destination, void *state, struct wick_error *err)
{
    const struct google_deployment deployment = {destination->address, destination->service,
                                                 destination->labels, destination->n_labels, true};
    json_t *message;
    const int status = google_deployment_json(&deployment, &message, err);
    json_decref(message);
    if (status != WICK_OK)
        return status;

    const char *const key_file = destination->key_file ?: getenv("GOOGLE_APPLICATION_CREDENTIALS");
    if (!key_file || !*key_file)
        return wick_fail(err, WICK_ERR_ARGUMENT,
                         "name a service account's key file with --cloud-profiler-key-file or "
                         "GOOGLE_APPLICATION_CREDENTIALS");
    struct cloud_profiler *const cloud = state;
    cloud->project = destination->address;
    cloud->url = google_upload_url(destination->endpoint, cloud->project);
    return cloud->url ? google_account_open(&cloud->account, key_file, err) : wick_fail_memory(err);
}

/* "10s", or "0.500000000s". */
static json_t *duration_json(int64_t ns)
{
    if (ns % NS_PER_SECOND == 0)
        return json_sprintf("%" PRId64 "s", ns / NS_PER_SECOND);
    return json_sprintf("%" PRId64 ".%09" PRId64 "s", ns / NS_PER_SECOND, ns % NS_PER_SECOND);
}

static int add_profile(json_t *message, const struct upload *upload, struct wick_error *err)
{
    struct wick_profile *profile;
    void *bytes = NULL;
    size_t size = 0;
    int status = sample_types_extract(upload->profile, upload->kind, &profile, err);
    if (status == WICK_OK)
        status = wick_profile_serialize(profile, WICK_ENCODING_GZIP, &bytes, &size, err);
    wick_profile_free(profile);
    if (status != WICK_OK)
        return status;

    const struct profile_type *const type = find_type(upload->kind);
    const int64_t duration_ns = wick_profile_get_number(upload->profile, WICK_PROFILE_DURATION_NS);
    char *const text = base64_encode(bytes, size);
    free(bytes);
    const bool failed =
        json_object_set_new(message, "profileType", json_string(type->name)) ||
        (!profile_kind_find(type->kind, strlen(type->kind))->is_snapshot && duration_ns > 0 &&
         json_object_set_new(message, "duration", duration_json(duration_ns))) ||
        json_object_set_new(message, "profileBytes", json_string_nocheck(text));
    free(text);
    return failed ? wick_fail_memory(err) : WICK_OK;
}

static int cloud_encode(void *state, const struct upload *upload, upload_parts *parts,
                        struct wick_error *err)
{
    const struct cloud_profiler *const cloud = state;
    const struct google_deployment deployment = {cloud->project, upload->service, upload->labels,
                                                 upload->n_labels, false};
    json_t *message;
    int status = google_deployment_json(&deployment, &message, err);
    if (status == WICK_OK)
        status = add_profile(message, upload, err);
    if (status == WICK_OK) {
        char *const text = json_dumps(message, JSON_COMPACT);
        if (!text || !vec_push(parts, (byte_vec){(uint8_t *)text, strlen(text), strlen(text)})) {
            free(text);
            status = wick_fail_memory(err);
        }
    }
    json_decref(message);
    return status;
}

static struct verdict cloud_send(void *state, struct http_client *client, const byte_vec *part)
{
    struct cloud_profiler *const cloud = state;
    return google_post_json(&cloud->account, client, cloud->url, part);
}

const struct exporter exporter_cloud_profiler = {
    .name = "cloud-profiler",
    .state_size = sizeof(struct cloud_profiler),
    .open = cloud_open,
    .close = cloud_close,
    .max_backoff_ns = 3600 * NS_PER_SECOND, /* As in Google's own client. */
    .takes = cloud_takes,
    .encode = cloud_encode,
    .send = cloud_send,
};
