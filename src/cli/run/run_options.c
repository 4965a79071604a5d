#include "cli/run/run_options.h"

#include "base/clock.h"
#include "base/datetime.h"
#include "base/units.h"
#include "cli/run/endpoint_options.h"
#include "cli/run/schedule_options.h"
#include "cli/upload/delivery_options.h"

#include <ctype.h>

const struct command_option run_option_output = {
    .name = "output",
    .letter = 'o',
    .value = "DIR",
    .help = "write profiles here (default: a new directory under ./wick-profiles)",
    .variable = "WICK_OUTPUT",
};

#define DEFAULT_KEEP "7d,1GiB"

static const struct command_option option_keep = {
    .name = "keep",
    .value = "AGE,SIZE",
    .help = "delete the directory's oldest profiles beyond an age, a size or both "
            "(default: " DEFAULT_KEEP " with --every, and otherwise all)",
    .variable = "WICK_KEEP",
};

/* A bare number is refused, since it could be either. */
static bool parse_limit(const char *text, size_t length, struct retention_plan *plan)
{
    char limit[64] = "";
    for (; length > 0 && isspace((unsigned char)*text); length--)
        text++;
    while (length > 0 && isspace((unsigned char)text[length - 1]))
        length--;
    if (length == 0 || length >= sizeof limit || !isalpha((unsigned char)text[length - 1]))
        return false;
    memcpy(limit, text, length);

    int64_t value = 0;
    int64_t *const field = duration_parse(limit, &value)     ? &plan->max_age_ns
                           : units_parse_size(limit, &value) ? &plan->max_bytes
                                                             : NULL;
    if (!field || *field != 0 || value <= 0)
        return false;
    *field = value;
    return true;
}

static int retention_options_read(const struct arguments *arguments, struct plan *plan)
{
    const char *const text = arguments_text(arguments, &option_keep)
                                 ?: (plan->schedule.every_ns > 0 ? DEFAULT_KEEP : "all");
    plan->retention = (struct retention_plan){0};
    if (strcmp(text, "all") == 0)
        return 0;
    const char *const comma = strchrnul(text, ',');
    if (parse_limit(text, (size_t)(comma - text), &plan->retention) &&
        (!*comma || parse_limit(comma + 1, strlen(comma + 1), &plan->retention)))
        return 0;
    return cli_usage_error(arguments->command,
                           "--keep (or WICK_KEEP) takes an age such as 7d, a size such as 500MiB, "
                           "both as in " DEFAULT_KEEP ", or all; not '%s'",
                           text);
}

static const struct command_option option_profiles = {
    .name = "profiles",
    .value = "KIND,...",
    .help = "record only some of " KIND_NAMES
            "custom (default: all but faults; for attach, all that need no probe)",
    .variable = "WICK_PROFILES",
};

static const struct command_option option_hz = {
    .name = "hz",
    .value = "N",
    .help = "samples per second of CPU time, from 1 to 10000 (default: 100)",
    .variable = "WICK_HZ",
};

static const struct command_option option_heap_interval = {
    .name = "heap-interval",
    .value = "SIZE",
    .help = "mean bytes allocated between samples; 1 records every allocation (default: 448KiB)",
    .variable = "WICK_HEAP_INTERVAL",
};

static const struct command_option option_block_threshold = {
    .name = "block-threshold",
    .value = "TIME",
    .help = "record every wait this long, and a fair share of shorter ones (default: 1ms)",
    .variable = "WICK_BLOCK_THRESHOLD",
};

static const struct command_option option_wall_hz = {
    .name = "wall-hz",
    .value = "N",
    .help = "looks at every thread per second, from 1 to 500 (default: 20, or 5 under steady load)",
    .variable = "WICK_WALL_HZ",
};

const struct command_option run_option_dispatch_frames = {
    .name = "dispatch-frames",
    .help = "keep the native functions by which Python makes its calls",
    .variable = "WICK_DISPATCH_FRAMES",
};

static const struct command_option option_own_frames = {
    .name = "own-frames",
    .help = "keep wick's own functions in stacks",
    .variable = "WICK_OWN_FRAMES",
};

static const struct command_option option_kernel = {
    .name = "kernel",
    .help = "put the kernel's frames on top of the program's; needs root",
    .variable = "WICK_KERNEL",
};

static const struct command_option option_stop_threads = {
    .name = "stop-threads",
    .help =
        "where there is neither the probe nor perf events, stop running threads for their stacks",
    .variable = "WICK_STOP_THREADS",
};

const struct command_option attach_option_for = {
    .name = "for",
    .value = "TIME",
    .help = "leave after this long (default: at Ctrl-C, or when the processes end)",
};

static const struct command_option option_duration = {
    .name = "duration",
    .value = "TIME",
    .help = "end the command with SIGTERM after this long",
    .variable = "WICK_DURATION",
};

const struct command_option run_option_quiet = {
    .name = "quiet",
    .letter = 'q',
    .help = "print only failures",
    .variable = "WICK_QUIET",
};

#define RECORDING_OPTIONS                                                              \
    &run_option_output, &option_keep, &run_option_quiet, &option_profiles, &option_hz, \
        &option_heap_interval, &option_wall_hz, &option_kernel, &option_stop_threads,  \
        &run_option_dispatch_frames

const struct command_option *const run_options[] = {&option_duration,        RECORDING_OPTIONS,
                                                    &option_block_threshold, &option_own_frames,
                                                    SCHEDULE_OPTIONS,        &option_for,
                                                    &option_jitter,          ENDPOINT_OPTIONS,
                                                    DELIVERY_OPTIONS,        NULL};

const struct command_option *const attach_options[] = {&attach_option_for, RECORDING_OPTIONS,
                                                       SCHEDULE_OPTIONS,   ENDPOINT_OPTIONS,
                                                       DELIVERY_OPTIONS,   NULL};

const char *option_heading(const struct command_option *option)
{
    static const struct {
        const struct command_option *first;
        const char *title;
    } groups[] = {
        {&option_profiles, "What to record"},
        {&option_every, "When to record"},
        {&option_listen, "Serving profiles over HTTP"},
        {&upload_options[UPLOAD_SERVICE], "Naming uploads"},
        {&upload_options[UPLOAD_PYROSCOPE], "Pyroscope"},
        {&upload_options[UPLOAD_OTLP], "OTLP"},
        {&upload_options[UPLOAD_CLOUD_PROFILER], "Cloud Profiler"},
        {&upload_options[UPLOAD_INSTANA], "Instana"},
        {&upload_options[UPLOAD_CA_FILE], "Every destination"},
    };
    for (size_t i = 0; i < ARRAY_COUNT(groups); i++)
        if (groups[i].first == option)
            return groups[i].title;
    return NULL;
}

int run_options_read(const struct arguments *arguments, const char *program, pid_t target,
                     struct plan *plan)
{
    struct wick_error err;
    *plan = plan_default(program, target);
    plan->keeps_dispatch_frames = arguments_flag(arguments, &run_option_dispatch_frames);
    plan->keeps_own_frames = arguments_flag(arguments, &option_own_frames);
    plan->wants_kernel_frames = arguments_flag(arguments, &option_kernel);
    plan->may_stop_threads = arguments_flag(arguments, &option_stop_threads);
    if (!arguments_integer(arguments, &option_hz, 1, MAX_HZ, &plan->hz) ||
        !arguments_integer(arguments, &option_wall_hz, 1, MAX_WALL_HZ, &plan->wall_hz))
        return EXIT_USAGE;
    const char *interval = arguments_text(arguments, &option_heap_interval);
    if (interval && (!units_parse_size(interval, &plan->heap_interval) || plan->heap_interval < 1 ||
                     plan->heap_interval > MAX_HEAP_INTERVAL))
        return cli_usage_error(arguments->command,
                               "--heap-interval (or WICK_HEAP_INTERVAL) takes a size from 1 to "
                               "1GiB, such as 64KiB, not '%s'",
                               interval);
    const char *threshold = arguments_text(arguments, &option_block_threshold);
    if (threshold && strcmp(threshold, "0") == 0)
        plan->block_threshold_ns = 0;
    else if (threshold && (!duration_parse(threshold, &plan->block_threshold_ns) ||
                           plan->block_threshold_ns < 0))
        return cli_usage_error(arguments->command,
                               "--block-threshold (or WICK_BLOCK_THRESHOLD) takes a time such as "
                               "100us or 5ms, or 0, not '%s'",
                               threshold);
    const char *duration = arguments_text(arguments, &option_duration);
    if (duration && (!duration_parse(duration, &plan->duration_ns) || plan->duration_ns <= 0 ||
                     plan->duration_ns > INT64_MAX / 2))
        return cli_usage_error(arguments->command,
                               "--duration (or WICK_DURATION) takes a time such as 30s, not '%s'",
                               duration);
    if (plan_choose_kinds(plan, arguments_text(arguments, &option_profiles), &err) != WICK_OK)
        return cli_usage_error(arguments->command, "%s", err.message);
    for (const struct command_option *const *option = run_options; *option; option++)
        if (strcmp((*option)->name, "service") == 0)
            plan->names_service = arguments_text(arguments, *option) != NULL;
    return schedule_options_read(arguments, plan) ?: retention_options_read(arguments, plan) ?: endpoint_options_read(arguments, plan) ?: delivery_options_read(arguments, plan);
}

int run_options_open_output(const struct arguments *arguments, struct directory *directory,
                            const char *program, bool may_wait, struct wick_error *err)
{
    const char *output = arguments_text(arguments, &run_option_output);
    const int status = output
                           ? directory_open(directory, output, err)
                           : directory_open_run(directory, program, clock_ns(CLOCK_REALTIME), err);
    if (status == WICK_OK)
        return WICK_OK;
    if (!may_wait || !directory->path[0]) {
        directory_remove_if_empty(directory);
        return status;
    }
    cli_note("%s. Until then, profiles are held in memory", err->message);
    return WICK_OK;
}
