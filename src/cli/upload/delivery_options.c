#include "cli/upload/delivery_options.h"

#include "base/clock.h"
#include "base/datetime.h"
#include "base/secret.h"
#include "base/text.h"
#include "base/units.h"
#include "base/utf8.h"
#include "input/live.h"

#include <ctype.h>
#include <stdio.h>
#include <strings.h>
#include <unistd.h>

enum {
    MAX_TEXT_BYTES = 1024,
    MAX_LABELS = 64,
    MAX_HEADERS_BYTES = 64 * 1024,
    MAX_CA_BYTES = 16 << 20,
    MIN_SPOOL_BYTES = 64 * 1024,
    DEFAULT_SPOOL_BYTES = 256 << 20,
};
#define DEFAULT_FLUSH_LIMIT_NS (5 * NS_PER_SECOND)
#define MAX_FLUSH_LIMIT_NS (3600 * NS_PER_SECOND)

/* The options of each exporter run from its own up to the next one's. */
static const enum upload_option first_options[N_EXPORTERS + 1] = {
    UPLOAD_PYROSCOPE, UPLOAD_OTLP, UPLOAD_CLOUD_PROFILER, UPLOAD_INSTANA, UPLOAD_CA_FILE};

struct reading {
    const struct arguments *arguments;
    struct delivery_plan *plan;
    const char *texts[N_UPLOAD_OPTIONS]; /* Copies. NULL if not given, or empty. */
    bool is_typed[N_UPLOAD_OPTIONS];     /* On the command line, where anyone can read it. */
    struct wick_error err;
};

#define refuse(reading, ...) wick_fail(&(reading)->err, WICK_ERR_ARGUMENT, __VA_ARGS__)

static bool is_plain(const char *text)
{
    for (const char *at = text; *at; at++)
        if (iscntrl((unsigned char)*at))
            return false;
    return *text && strlen(text) <= MAX_TEXT_BYTES && utf8_is_valid(text);
}

static int check_plain(struct reading *reading, enum upload_option option)
{
    if (!reading->texts[option] || is_plain(reading->texts[option]))
        return WICK_OK;
    return refuse(reading, "--%s takes one line of UTF-8, of at most %d bytes",
                  upload_options[option].name, MAX_TEXT_BYTES);
}

/* Never quotes the URL, in which a secret may stand anywhere. */
static int check_url(struct reading *reading, enum upload_option option)
{
    const char *const url = reading->texts[option];
    const char *const name = upload_options[option].name;
    if (!url)
        return WICK_OK;
    if (strpbrk(url, "@?#"))
        return refuse(reading,
                      "--%s takes a URL with no user, password or query, since others can read "
                      "arguments; give secrets in a file or a variable",
                      name);
    const size_t host = strncasecmp(url, "http://", 7) == 0    ? 7
                        : strncasecmp(url, "https://", 8) == 0 ? 8
                                                               : 0;
    const char *const host_end =
        url[host] == '[' ? url + host + strcspn(url + host, "]/") : url + host;
    const char *const port = host_end + strcspn(host_end, ":/");
    char *end = NULL;
    const long number =
        *port == ':' && isdigit((unsigned char)port[1]) ? strtol(port + 1, &end, 10) : 0;
    const bool has_bad_port =
        *port == ':' && (number < 1 || number > 65535 || (*end && *end != '/'));
    if (host == 0 || port == url + host || has_bad_port || strchr(url, ' ') || !is_plain(url))
        return refuse(reading, "--%s takes a URL such as http://HOST:PORT or https://HOST/PATH",
                      name);
    return WICK_OK;
}

/* Takes over the text. Blanks around the key and the value go. A later value for a key replaces
 * the earlier. */
static int add_label(struct reading *reading, char *text)
{
    text = text_trim(text);
    char *const equals = strchr(text, '=');
    if (!equals || equals == text || !equals[1] || !is_plain(text))
        return refuse(reading,
                      "--label takes KEY=VALUE, in at most %d bytes of UTF-8, not '%.100s'",
                      MAX_TEXT_BYTES, text);
    *equals = '\0';
    const struct upload_label added = {text_trim(text), text_trim(equals + 1)};
    vec_for_each (label, &reading->plan->labels) {
        if (strcmp(label->key, added.key) == 0) {
            label->value = added.value;
            return WICK_OK;
        }
    }
    if (reading->plan->labels.count == MAX_LABELS)
        return refuse(reading, "--label may be given for at most %d keys", MAX_LABELS);
    return vec_push(&reading->plan->labels, added) ? WICK_OK : wick_fail_memory(&reading->err);
}

static int copy_texts(struct reading *reading)
{
    int status = WICK_OK;
    vec_for_each (given, &reading->arguments->options) {
        for (size_t i = 0; status == WICK_OK && i < N_UPLOAD_OPTIONS; i++) {
            if (given->option != &upload_options[i])
                continue;
            char *copy = *given->value ? strdup(given->value) : NULL;
            if (!copy && *given->value)
                return wick_fail_memory(&reading->err);
            reading->texts[i] = copy;
            reading->is_typed[i] = !given->from_variable;
            while (i == UPLOAD_LABEL && status == WICK_OK && copy)
                status = add_label(reading, strsep(&copy, given->from_variable ? "," : ""));
        }
    }
    return status;
}

/* Gives text to free. */
static int read_text(struct reading *reading, enum upload_option option, size_t max_size,
                     char **text)
{
    byte_vec bytes = {0};
    int status = WICK_OK;
    if (!file_read_path(reading->texts[option], max_size, &bytes) || !vec_push(&bytes, 0))
        status = wick_fail_errno(&reading->err, "--%s: cannot read %s", upload_options[option].name,
                                 reading->texts[option]);
    else if (strlen((char *)bytes.items) + 1 < bytes.count)
        status = refuse(reading, "--%s: %s is not text", upload_options[option].name,
                        reading->texts[option]);
    *text = (char *)bytes.items;
    return status;
}

/* The option's variable without "_FILE", if that holds something. */
static const char *value_variable(enum upload_option option, char name[static 64])
{
    const char *const variable = upload_options[option].variable;
    snprintf(name, 64, "%.*s", (int)(strlen(variable) - strlen("_FILE")), variable);
    const char *const value = getenv(name);
    return value && *value ? name : NULL;
}

/* `basic` is followed by the options for the token and the headers. */
static int read_credentials(struct reading *reading, enum upload_option basic,
                            struct http_settings *http)
{
    char name[64];
    char *texts[3] = {0};
    int status = WICK_OK;
    for (unsigned i = 0; status == WICK_OK && i < 2; i++)
        status = secret_read(reading->texts[basic + i], value_variable(basic + i, name), &texts[i],
                             &reading->err);
    if (status == WICK_OK && reading->texts[basic + 2])
        status = read_text(reading, basic + 2, MAX_HEADERS_BYTES, &texts[2]);
    http->basic = texts[0];
    http->token = texts[1];
    http->headers = texts[2] || !value_variable(basic + 2, name) ? texts[2] : getenv(name);
    return status;
}

static int add_destination(struct reading *reading, size_t index)
{
    const enum upload_option own = first_options[index];
    const char *const *const texts = reading->texts;
    for (enum upload_option i = own + 1; !texts[own] && i < first_options[index + 1]; i++)
        if (texts[i] && reading->is_typed[i] && !reading->is_typed[own])
            return refuse(reading, "--%s needs --%s", upload_options[i].name,
                          upload_options[own].name);
    if (!texts[own])
        return WICK_OK;

    struct destination destination = {
        .exporter = exporters[index],
        .address = texts[own],
        .service = reading->plan->service,
        .labels = reading->plan->labels.items,
        .n_labels = reading->plan->labels.count,
        .http = {.ca_file = texts[UPLOAD_CA_FILE], .proxy = texts[UPLOAD_PROXY]}};
    int status = own == UPLOAD_CLOUD_PROFILER ? check_plain(reading, own) : check_url(reading, own);
    if (own == UPLOAD_PYROSCOPE) {
        destination.tenant = texts[UPLOAD_PYROSCOPE_TENANT];
        status = status ?: check_plain(reading, UPLOAD_PYROSCOPE_TENANT);
        status = status ?: read_credentials(reading, UPLOAD_PYROSCOPE_BASIC, &destination.http);
    } else if (own == UPLOAD_OTLP) {
        status = status ?: read_credentials(reading, UPLOAD_OTLP_BASIC, &destination.http);
    } else if (own == UPLOAD_CLOUD_PROFILER) {
        destination.key_file =
            texts[UPLOAD_CLOUD_PROFILER_KEY] ?: getenv("GOOGLE_APPLICATION_CREDENTIALS");
        destination.endpoint = texts[UPLOAD_CLOUD_PROFILER_ENDPOINT];
        status = status ?: check_url(reading, UPLOAD_CLOUD_PROFILER_ENDPOINT);
    }
    if (!vec_push(&reading->plan->destinations, destination))
        return wick_fail_memory(&reading->err);
    return status;
}

static int check_route(struct reading *reading)
{
    const char *const proxy = reading->texts[UPLOAD_PROXY];
    if (proxy && reading->is_typed[UPLOAD_PROXY] && strchr(proxy, '@'))
        return refuse(reading, "others can read arguments, so give a proxy that has a password in "
                               "WICK_PROXY, not with --proxy");
    if (!reading->texts[UPLOAD_CA_FILE] || reading->plan->destinations.count == 0)
        return check_plain(reading, UPLOAD_PROXY);
    char *pem;
    int status = read_text(reading, UPLOAD_CA_FILE, MAX_CA_BYTES, &pem);
    if (status == WICK_OK && !strstr(pem, "CERTIFICATE-----"))
        status = refuse(reading, "--ca-file: %s holds no certificate in PEM",
                        reading->texts[UPLOAD_CA_FILE]);
    free(pem);
    return status ?: check_plain(reading, UPLOAD_PROXY);
}

static int read_limits(struct reading *reading)
{
    struct delivery_plan *const plan = reading->plan;
    const char *const size = reading->texts[UPLOAD_SPOOL_SIZE];
    const char *const time = reading->texts[UPLOAD_FLUSH_LIMIT];
    plan->spool = reading->texts[UPLOAD_SPOOL];
    plan->spool_bytes = DEFAULT_SPOOL_BYTES;
    plan->flush_limit_ns = time ? 0 : DEFAULT_FLUSH_LIMIT_NS;
    if (size &&
        (!units_parse_size(size, &plan->spool_bytes) || plan->spool_bytes < MIN_SPOOL_BYTES))
        return refuse(reading, "--spool-size takes a size of 64KiB or more, such as 1GiB, not '%s'",
                      size);
    if (time && strcmp(time, "0") != 0 &&
        (!duration_parse(time, &plan->flush_limit_ns) || plan->flush_limit_ns < 0 ||
         plan->flush_limit_ns > MAX_FLUSH_LIMIT_NS))
        return refuse(reading, "--flush-limit takes a time from 0 to 1h, such as 30s, not '%s'",
                      time);
    return WICK_OK;
}

static int name_service(struct reading *reading, const char *program)
{
    const char *const slash = program ? strrchr(program, '/') : NULL;
    const char *const base = slash ? slash + 1 : program;
    reading->plan->service = reading->texts[UPLOAD_SERVICE];
    if (!reading->plan->service)
        reading->plan->service = strdup(base && is_plain(base) ? base : "unknown");
    return reading->plan->service ? check_plain(reading, UPLOAD_SERVICE)
                                  : wick_fail_memory(&reading->err);
}

int delivery_options_read(const struct arguments *arguments, struct plan *plan)
{
    struct reading reading = {.arguments = arguments, .plan = &plan->delivery};
    int status = copy_texts(&reading);
    status = status ?: name_service(&reading, plan->program);
    for (size_t i = 0; status == WICK_OK && i < N_EXPORTERS; i++)
        status = add_destination(&reading, i);
    pid_t pid = getpid();
    if (arguments->command == &command_agent)
        live_parse_pid(arguments->operands[0], &pid);
    if (status == WICK_OK && !delivery_name_process(reading.plan, pid))
        status = wick_fail_memory(&reading.err);
    status = status ?: check_route(&reading);
    status = status ?: read_limits(&reading);
    if (status == WICK_ERR_ARGUMENT)
        return cli_usage_error(arguments->command, "%s", reading.err.message);
    return status == WICK_OK ? 0 : cli_fail(&reading.err);
}
