#include "cli/upload/delivery_options.h"

#include "base/clock.h"
#include "base/datetime.h"
#include "base/interner.h"
#include "base/text.h"
#include "base/units.h"
#include "base/utf8.h"
#include "http/url.h"
#include "input/live.h"

#include <ctype.h>
#include <stdio.h>
#include <unistd.h>

enum {
    MAX_TEXT_BYTES = 1024,
    MAX_LABELS = 64,
    MAX_CA_BYTES = 16 << 20,
    MIN_SPOOL_BYTES = 64 * 1024,
    DEFAULT_SPOOL_BYTES = 256 << 20,
};
#define DEFAULT_FLUSH_LIMIT_NS (5 * NS_PER_SECOND)
#define MAX_FLUSH_LIMIT_NS (3600 * NS_PER_SECOND)

#define SECRET_OPTIONS(AT, name, VARIABLE)                                                      \
    [AT##_BASIC] = {name "-basic-file", 0, "FILE",                                              \
                    "holds USER:PASSWORD; or set " VARIABLE "_BASIC", VARIABLE "_BASIC_FILE"},  \
    [AT##_TOKEN] = {name "-token-file", 0, "FILE",                                              \
                    "holds a Bearer token; or set " VARIABLE "_TOKEN", VARIABLE "_TOKEN_FILE"}, \
    [AT##_HEADERS] = {name "-headers-file", 0, "FILE",                                          \
                      "holds lines of 'Name: value'; or set " VARIABLE "_HEADERS",              \
                      VARIABLE "_HEADERS_FILE"}

const struct command_option upload_options[N_UPLOAD_OPTIONS] = {
    [UPLOAD_SERVICE] = {"service", 0, "NAME",
                        "what profiles call the program (default: its base name)", "WICK_SERVICE"},
    [UPLOAD_LABEL] = {"label", 0, "KEY=VALUE", "label every profile; may be repeated",
                      "WICK_LABELS"},
    [UPLOAD_PYROSCOPE] = {"pyroscope", 0, "URL", "upload to Pyroscope", "WICK_PYROSCOPE"},
    [UPLOAD_PYROSCOPE_TENANT] = {"pyroscope-tenant", 0, "ID", "the tenant to upload as",
                                 "WICK_PYROSCOPE_TENANT"},
    SECRET_OPTIONS(UPLOAD_PYROSCOPE, "pyroscope", "WICK_PYROSCOPE"),
    [UPLOAD_OTLP] = {"otlp", 0, "URL", "upload to a receiver of OTLP profiles over HTTP",
                     "WICK_OTLP"},
    SECRET_OPTIONS(UPLOAD_OTLP, "otlp", "WICK_OTLP"),
    [UPLOAD_CLOUD_PROFILER] = {"cloud-profiler", 0, "PROJECT", "upload to Google Cloud Profiler",
                               "WICK_CLOUD_PROFILER"},
    [UPLOAD_CLOUD_PROFILER_KEY] = {"cloud-profiler-key-file", 0, "FILE",
                                   "a service account's key (default: the one that "
                                   "GOOGLE_APPLICATION_CREDENTIALS names)",
                                   "WICK_CLOUD_PROFILER_KEY_FILE"},
    [UPLOAD_CLOUD_PROFILER_ENDPOINT] = {"cloud-profiler-endpoint", 0, "URL",
                                        "in place of Google's address",
                                        "WICK_CLOUD_PROFILER_ENDPOINT"},
    [UPLOAD_INSTANA] = {"instana", 0, "URL", "upload to an Instana host agent", "WICK_INSTANA"},
    [UPLOAD_CA_FILE] = {"ca-file", 0, "FILE", "trust only these authorities for uploads, in PEM",
                        "WICK_CA_FILE"},
    [UPLOAD_PROXY] = {"proxy", 0, "URL",
                      "upload through this proxy (default: http_proxy or https_proxy)",
                      "WICK_PROXY"},
    [UPLOAD_SPOOL] = {"spool", 0, "DIR", "where uploads wait (default: ~/.local/state/wick/spool)",
                      "WICK_SPOOL"},
    [UPLOAD_SPOOL_SIZE] = {"spool-size", 0, "SIZE",
                           "the most that may wait for each destination (default: 256MiB)",
                           "WICK_SPOOL_SIZE"},
    [UPLOAD_FLUSH_LIMIT] = {"flush-limit", 0, "TIME",
                            "how long uploads may go on after the program ends (default: 5s)",
                            "WICK_FLUSH_LIMIT"},
};

/* The options of one exporter. It need have only the first. */
struct exporter_options {
    const struct exporter *exporter;
    const struct command_option *address, *tenant, *key_file, *endpoint;
    const struct command_option *basic_file, *token_file, *headers_file;
    bool takes_project; /* For an address, in place of a URL. */
};

#define OPTION(name) &upload_options[UPLOAD_##name]
#define CREDENTIALS(name)                                                   \
    .basic_file = OPTION(name##_BASIC), .token_file = OPTION(name##_TOKEN), \
    .headers_file = OPTION(name##_HEADERS)

static const struct exporter_options exporters[N_EXPORTERS] = {
    {&exporter_pyroscope, OPTION(PYROSCOPE), .tenant = OPTION(PYROSCOPE_TENANT),
     CREDENTIALS(PYROSCOPE)},
    {&exporter_otlp, OPTION(OTLP), CREDENTIALS(OTLP)},
    {&exporter_cloud_profiler, OPTION(CLOUD_PROFILER), .key_file = OPTION(CLOUD_PROFILER_KEY),
     .endpoint = OPTION(CLOUD_PROFILER_ENDPOINT), .takes_project = true},
    {&exporter_instana, .address = OPTION(INSTANA)},
};

struct reading {
    const struct arguments *arguments;
    struct delivery_plan *plan;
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

/* On the command line, where anyone can read it. That overrides a variable. */
static bool is_typed(const struct reading *reading, const struct command_option *option)
{
    vec_for_each (given, &reading->arguments->options)
        if (given->option == option && !given->from_variable)
            return true;
    return false;
}

/* A copy that lasts as long as the process. NULL if memory ran out. */
static const char *keep(const char *text)
{
    static struct interner texts;
    const uint32_t number = interner_add_text(&texts, text);
    return number == INTERNER_NONE ? NULL : interner_text(&texts, number);
}

/* Gives a copy, or NULL if the option is NULL, was not given or is empty. */
static int read_text(struct reading *reading, const struct command_option *option,
                     const char **text)
{
    const char *const value = arguments_text(reading->arguments, option) ?: "";
    *text = *value ? keep(value) : NULL;
    return *value && !*text ? wick_fail_memory(&reading->err) : WICK_OK;
}

static int read_plain(struct reading *reading, const struct command_option *option,
                      const char **text)
{
    const int status = read_text(reading, option, text);
    if (!*text || is_plain(*text))
        return status;
    return refuse(reading, "--%s takes one line of UTF-8, of at most %d bytes", option->name,
                  MAX_TEXT_BYTES);
}

/* Never quotes the URL, in which a secret may stand anywhere. */
static int read_url(struct reading *reading, const struct command_option *option, const char **url)
{
    int status = read_text(reading, option, url);
    if (!*url)
        return status;
    if (strpbrk(*url, "@?#"))
        return refuse(reading,
                      "--%s takes a URL with no user, password or query, since others can read "
                      "arguments; give secrets in a file or a variable",
                      option->name);
    status = is_plain(*url) ? http_url_check(*url, &reading->err) : WICK_ERR_ARGUMENT;
    if (status != WICK_ERR_ARGUMENT)
        return status;
    return refuse(reading, "--%s takes a URL such as http://HOST:PORT or https://HOST/PATH",
                  option->name);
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

static int read_labels(struct reading *reading)
{
    int status = WICK_OK;
    vec_for_each (given, &reading->arguments->options) {
        if (status != WICK_OK || given->option != OPTION(LABEL) || !*given->value)
            continue;
        char *copy = strdup(given->value);
        status = copy ? WICK_OK : wick_fail_memory(&reading->err);
        while (status == WICK_OK && copy)
            status = add_label(reading, strsep(&copy, given->from_variable ? "," : ""));
    }
    return status;
}

/* From the option's file, or else from its variable without "_FILE", unless that is empty. */
static int read_secret(struct reading *reading, const struct command_option *option,
                       enum secret_form form, struct secret *secret)
{
    if (!option)
        return WICK_OK;
    char variable[64];
    snprintf(variable, sizeof variable, "%.*s", (int)(strlen(option->variable) - strlen("_FILE")),
             option->variable);
    const char *path;
    return read_text(reading, option, &path)
               ?: secret_read(path, *(getenv(variable) ?: "") ? variable : NULL, form, secret,
                              &reading->err);
}

static int refuse_strays(struct reading *reading, const struct exporter_options *options)
{
    const struct command_option *const others[] = {options->tenant,     options->key_file,
                                                   options->endpoint,   options->basic_file,
                                                   options->token_file, options->headers_file};
    for (size_t i = 0; i < ARRAY_COUNT(others) && !is_typed(reading, options->address); i++)
        if (is_typed(reading, others[i]) && *arguments_text(reading->arguments, others[i]))
            return refuse(reading, "--%s needs --%s", others[i]->name, options->address->name);
    return WICK_OK;
}

static int add_destination(struct reading *reading, const struct exporter_options *options,
                           const struct http_settings *route)
{
    struct destination made = {.exporter = options->exporter,
                               .service = reading->plan->service,
                               .labels = reading->plan->labels.items,
                               .n_labels = reading->plan->labels.count,
                               .http = *route};
    int status =
        (options->takes_project ? read_plain : read_url)(reading, options->address, &made.address);
    if (!made.address)
        return status ?: refuse_strays(reading, options);
    status = status ?: read_plain(reading, options->tenant, &made.tenant);
    status = status ?: read_text(reading, options->key_file, &made.key_file);
    status = status ?: read_url(reading, options->endpoint, &made.endpoint);
    status = status ?: read_secret(reading, options->basic_file, SECRET_ONE_LINE, &made.http.basic);
    status = status ?: read_secret(reading, options->token_file, SECRET_ONE_LINE, &made.http.token);
    status =
        status ?: read_secret(reading, options->headers_file, SECRET_LINES, &made.http.headers);
    return vec_push(&reading->plan->destinations, made) ? status : wick_fail_memory(&reading->err);
}

static int check_authorities(struct reading *reading, const char *path)
{
    static const char mark[] = "CERTIFICATE-----";
    byte_vec pem = {0};
    int status = WICK_OK;
    if (!file_read_path(path, MAX_CA_BYTES, &pem))
        status = wick_fail_errno(&reading->err, "--ca-file: cannot read %s", path);
    else if (!memmem(pem.items, pem.count, mark, strlen(mark)))
        status = refuse(reading, "--ca-file: %s holds no certificate in PEM", path);
    vec_free(&pem);
    return status;
}

static int read_destinations(struct reading *reading)
{
    struct http_settings route = {0};
    int status = read_text(reading, OPTION(CA_FILE), &route.ca_file)
                     ?: read_plain(reading, OPTION(PROXY), &route.proxy);
    if (route.proxy && is_typed(reading, OPTION(PROXY)) && strchr(route.proxy, '@'))
        return refuse(reading, "others can read arguments, so give a proxy that has a password in "
                               "WICK_PROXY, not with --proxy");
    for (size_t i = 0; status == WICK_OK && i < N_EXPORTERS; i++)
        status = add_destination(reading, &exporters[i], &route);
    if (status == WICK_OK && route.ca_file && reading->plan->destinations.count > 0)
        status = check_authorities(reading, route.ca_file);
    return status;
}

static int read_limits(struct reading *reading)
{
    struct delivery_plan *const plan = reading->plan;
    const char *const size = arguments_text(reading->arguments, OPTION(SPOOL_SIZE)) ?: "";
    const char *const time = arguments_text(reading->arguments, OPTION(FLUSH_LIMIT)) ?: "";
    plan->spool_bytes = DEFAULT_SPOOL_BYTES;
    plan->flush_limit_ns = *time ? 0 : DEFAULT_FLUSH_LIMIT_NS;
    if (*size &&
        (!units_parse_size(size, &plan->spool_bytes) || plan->spool_bytes < MIN_SPOOL_BYTES))
        return refuse(reading, "--spool-size takes a size of 64KiB or more, such as 1GiB, not '%s'",
                      size);
    if (*time && strcmp(time, "0") != 0 &&
        (!duration_parse(time, &plan->flush_limit_ns) || plan->flush_limit_ns < 0 ||
         plan->flush_limit_ns > MAX_FLUSH_LIMIT_NS))
        return refuse(reading, "--flush-limit takes a time from 0 to 1h, such as 30s, not '%s'",
                      time);
    return read_text(reading, OPTION(SPOOL), &plan->spool);
}

static int name_service(struct reading *reading, const char *program)
{
    const int status = read_plain(reading, OPTION(SERVICE), &reading->plan->service);
    if (status != WICK_OK || reading->plan->service)
        return status;
    const char *const base = basename(program ?: "");
    reading->plan->service = keep(is_plain(base) ? base : "unknown");
    return reading->plan->service ? WICK_OK : wick_fail_memory(&reading->err);
}

int delivery_options_read(const struct arguments *arguments, struct plan *plan)
{
    struct reading reading = {.arguments = arguments, .plan = &plan->delivery};
    int status = read_labels(&reading);
    status = status ?: name_service(&reading, plan->program);
    status = status ?: read_destinations(&reading);
    /* A service must not be kept from starting. */
    plan->delivery.must_start = plan->schedule.every_ns > 0 || arguments->command == &command_agent;
    pid_t pid = getpid();
    if (arguments->command == &command_agent)
        live_parse_pid(arguments->operands[0], &pid);
    if (status == WICK_OK && !delivery_name_process(reading.plan, pid))
        status = wick_fail_memory(&reading.err);
    status = status ?: read_limits(&reading);
    if (status == WICK_ERR_ARGUMENT)
        return cli_usage_error(arguments->command, "%s", reading.err.message);
    return status == WICK_OK ? 0 : cli_fail(&reading.err);
}
