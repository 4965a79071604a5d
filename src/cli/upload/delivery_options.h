/* delivery_options.h: the options that say where profiles are sent. */
#ifndef WICK_CLI_UPLOAD_DELIVERY_OPTIONS_H
#define WICK_CLI_UPLOAD_DELIVERY_OPTIONS_H

#include "agent/plan.h"
#include "cli/command.h"

enum upload_option {
    UPLOAD_SERVICE,
    UPLOAD_LABEL,
    UPLOAD_PYROSCOPE,
    UPLOAD_PYROSCOPE_TENANT,
    UPLOAD_PYROSCOPE_BASIC,
    UPLOAD_PYROSCOPE_TOKEN,
    UPLOAD_PYROSCOPE_HEADERS,
    UPLOAD_OTLP,
    UPLOAD_OTLP_BASIC,
    UPLOAD_OTLP_TOKEN,
    UPLOAD_OTLP_HEADERS,
    UPLOAD_CLOUD_PROFILER,
    UPLOAD_CLOUD_PROFILER_KEY,
    UPLOAD_CLOUD_PROFILER_ENDPOINT,
    UPLOAD_INSTANA,
    UPLOAD_CA_FILE,
    UPLOAD_PROXY,
    UPLOAD_SPOOL,
    UPLOAD_SPOOL_SIZE,
    UPLOAD_FLUSH_LIMIT,
    N_UPLOAD_OPTIONS
};

extern const struct command_option upload_options[N_UPLOAD_OPTIONS];

/* For `wick push`. */
#define DESTINATION_OPTIONS                                                               \
    &upload_options[UPLOAD_SERVICE], &upload_options[UPLOAD_LABEL],                       \
        &upload_options[UPLOAD_PYROSCOPE], &upload_options[UPLOAD_PYROSCOPE_TENANT],      \
        &upload_options[UPLOAD_PYROSCOPE_BASIC], &upload_options[UPLOAD_PYROSCOPE_TOKEN], \
        &upload_options[UPLOAD_PYROSCOPE_HEADERS], &upload_options[UPLOAD_OTLP],          \
        &upload_options[UPLOAD_OTLP_BASIC], &upload_options[UPLOAD_OTLP_TOKEN],           \
        &upload_options[UPLOAD_OTLP_HEADERS], &upload_options[UPLOAD_CLOUD_PROFILER],     \
        &upload_options[UPLOAD_CLOUD_PROFILER_KEY],                                       \
        &upload_options[UPLOAD_CLOUD_PROFILER_ENDPOINT], &upload_options[UPLOAD_INSTANA], \
        &upload_options[UPLOAD_CA_FILE], &upload_options[UPLOAD_PROXY],                   \
        &upload_options[UPLOAD_SPOOL]

#define DELIVERY_OPTIONS \
    DESTINATION_OPTIONS, &upload_options[UPLOAD_SPOOL_SIZE], &upload_options[UPLOAD_FLUSH_LIMIT]

/* Fills in the plan's delivery, with copies that last as long as the process: the agent overwrites
 * its arguments. Returns 0, or prints why not and returns the exit status. */
int delivery_options_read(const struct arguments *arguments, struct plan *plan);

#endif
