#include "cli/run/run_options.h"

#include "base/clock.h"
#include "base/datetime.h"
#include "base/units.h"
#include "cli/run/endpoint_options.h"
#include "cli/run/retention_options.h"
#include "cli/run/schedule_options.h"
#include "cli/upload/delivery_options.h"

const struct command_option run_option_output = {
    .name = "output",
    .letter = 'o',
    .value = "DIR",
    .help = "write profiles here (default: a new directory under ./wick-profiles)",
    .variable = "WICK_OUTPUT",
};

static const struct command_option option_profiles = {
    .name = "profiles",
    .value = "KIND,...",
    .help = "record only some of " KIND_NAMES "custom (default: all)",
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
    .help = "mean bytes allocated between samples; 1 records every allocation (default: 512KiB)",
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
    .help = "looks at every thread per second, from 1 to 500 (default: 20)",
    .variable = "WICK_WALL_HZ",
};

static const struct command_option option_own_frames = {
    .name = "own-frames",
    .help = "keep wick's own functions in stacks",
    .variable = "WICK_OWN_FRAMES",
};

const struct command_option run_option_quiet = {
    .name = "quiet",
    .letter = 'q',
    .help = "print only failures",
    .variable = "WICK_QUIET",
};

const struct command_option *const run_options[] = {
    &run_option_output,      RETENTION_OPTIONS, &run_option_quiet,
    &option_profiles,        &option_hz,        &option_heap_interval,
    &option_block_threshold, &option_wall_hz,   &option_own_frames,

    SCHEDULE_OPTIONS,

    ENDPOINT_OPTIONS,        DELIVERY_OPTIONS,  NULL};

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

int run_options_read(const struct arguments *arguments, const char *program, struct plan *plan)
{
    struct wick_error err;
    *plan = (struct plan){.program = program,
                          .hz = DEFAULT_HZ,
                          .heap_interval = DEFAULT_HEAP_INTERVAL,
                          .block_threshold_ns = DEFAULT_BLOCK_THRESHOLD_NS,
                          .wall_hz = DEFAULT_WALL_HZ,
                          .keeps_own_frames = arguments_flag(arguments, &option_own_frames)};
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
