#include "upload/google/deployment.h"

#include "base/error.h"
#include "base/utf8.h"
#include "http/url.h"
#include "store/log.h"

#define DEFAULT_ENDPOINT "https://cloudprofiler.googleapis.com"
#define LETTERS "abcdefghijklmnopqrstuvwxyz"
#define ALPHANUMERICS LETTERS "0123456789"

enum {
    MIN_PROJECT = 6,
    MAX_PROJECT = 63,
    MAX_TARGET = 255,
    MAX_KEY = 63,
    MAX_VALUE = 512,
    MAX_LABEL_BYTES = 1024,
};

struct name_rule {
    const char *what;
    const char *punctuation; /* Allowed, but not at either end. */
    size_t max_size;
};

static const struct name_rule target_rule = {"service", "-_.", MAX_TARGET};
static const struct name_rule key_rule = {"label", "-", MAX_KEY};

static bool is_project(const char *text)
{
    const size_t size = strlen(text);
    return size >= MIN_PROJECT && size <= MAX_PROJECT && strchr(LETTERS, text[0]) &&
           strspn(text, ALPHANUMERICS "-:.") == size && strchr(ALPHANUMERICS, text[size - 1]);
}

/* `name` has room for the rule's size and a NUL. */
static int mend_name(const char *text, const struct name_rule *rule, bool logs, char *name,
                     struct wick_error *err)
{
    size_t size = 0;
    for (const char *at = text; *at && size < rule->max_size; at++) {
        const char lower = (char)(*at >= 'A' && *at <= 'Z' ? *at - 'A' + 'a' : *at);
        if (strchr(ALPHANUMERICS, lower) || (size > 0 && strchr(rule->punctuation, lower)))
            name[size++] = lower;
        else if (size > 0 && name[size - 1] != '-')
            name[size++] = '-';
    }
    while (size > 0 && !strchr(ALPHANUMERICS, name[size - 1]))
        size--;
    name[size] = '\0';
    if (size == 0)
        return wick_fail(err, WICK_ERR_ARGUMENT, "the %s '%s' needs an ASCII letter or digit",
                         rule->what, text);
    if (logs && strcmp(name, text) != 0)
        log_line("cloud-profiler: the %s '%s' is sent as '%s', to fit Google's rules", rule->what,
                 text, name);
    return WICK_OK;
}

static int add_labels(const struct google_deployment *deployment, json_t *labels,
                      struct wick_error *err)
{
    size_t total = 0;
    for (size_t i = 0; i < deployment->n_labels; i++) {
        const struct upload_label label = deployment->labels[i];
        char key[MAX_KEY + 1];
        const int status = mend_name(label.key, &key_rule, deployment->logs_mending, key, err);
        if (status != WICK_OK)
            return status;
        if (json_object_get(labels, key))
            return wick_fail(err, WICK_ERR_ARGUMENT, "two labels would both be sent as '%s'", key);
        if (strlen(label.value) > MAX_VALUE || !utf8_is_valid(label.value))
            return wick_fail(err, WICK_ERR_ARGUMENT,
                             "the value of the label '%s' must be at most %d bytes of UTF-8",
                             label.key, MAX_VALUE);
        if (json_object_set_new(labels, key, json_string(label.value)) != 0)
            return wick_fail_memory(err);
        total += strlen(key) + strlen(label.value);
    }
    if (total > MAX_LABEL_BYTES)
        return wick_fail(err, WICK_ERR_ARGUMENT, "the labels take %zu bytes; Google allows %d",
                         total, MAX_LABEL_BYTES);
    return WICK_OK;
}

/* Each set of these is a deployment, and a project may make only so many a day. So it has just the
 * labels that Google knows there, and the others stay on the profile. NULL if memory ran out. */
static json_t *take_deployment_labels(json_t *labels)
{
    static const char *const keys[] = {"language", "version", "zone", "region"};
    json_t *const taken = json_object();
    for (size_t i = 0; i < ARRAY_COUNT(keys); i++) {
        json_t *const value = json_object_get(labels, keys[i]);
        if (value && json_object_set(taken, keys[i], value) != 0) {
            json_decref(taken);
            return NULL;
        }
        json_object_del(labels, keys[i]);
    }
    return taken;
}

int google_deployment_json(const struct google_deployment *deployment, json_t **message,
                           struct wick_error *err)
{
    *message = NULL;
    if (!is_project(deployment->project))
        return wick_fail(err, WICK_ERR_ARGUMENT,
                         "'%s' is not a project ID, which has %d to %d of a-z, 0-9, '-', ':' and "
                         "'.', starts with a letter and ends with a letter or digit",
                         deployment->project, MIN_PROJECT, MAX_PROJECT);
    char target[MAX_TARGET + 1];
    json_t *const labels = json_object();
    int status =
        mend_name(deployment->service, &target_rule, deployment->logs_mending, target, err);
    if (status == WICK_OK)
        status = add_labels(deployment, labels, err);
    if (status == WICK_OK) {
        json_t *const shared = take_deployment_labels(labels);
        *message = json_pack("{s{ss ss so} sO}", "deployment", "projectId", deployment->project,
                             "target", target, "labels", shared, "labels", labels);
        status = *message ? WICK_OK : wick_fail_memory(err);
    }
    json_decref(labels);
    return status;
}

char *google_upload_url(const char *endpoint, const char *project)
{
    return http_url_join(endpoint ?: DEFAULT_ENDPOINT, "/v2/projects/%s/profiles:createOffline",
                         project);
}
