/* upload_options.c: the options of delivery_options.h, as help shows them. */
#include "cli/upload/delivery_options.h"

#define CREDENTIALS(AT, name, VARIABLE)                                                         \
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
    CREDENTIALS(UPLOAD_PYROSCOPE, "pyroscope", "WICK_PYROSCOPE"),
    [UPLOAD_OTLP] = {"otlp", 0, "URL", "upload to a receiver of OTLP profiles over HTTP",
                     "WICK_OTLP"},
    CREDENTIALS(UPLOAD_OTLP, "otlp", "WICK_OTLP"),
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
