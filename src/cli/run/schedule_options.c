#include "cli/run/schedule_options.h"

#include "base/datetime.h"
#include "base/units.h"

/* A smaller level is a size whose unit was forgotten. */
enum { MIN_TRIGGER_RESIDENT_BYTES = 1024 * 1024 };

const struct command_option option_every = {
    .name = "every",
    .value = "TIME",
    .help = "write profiles this often, on clock boundaries (default: once, at the end)",
    .variable = "WICK_EVERY",
};

const struct command_option option_for = {
    .name = "for",
    .value = "TIME",
    .help = "sample only this long in each interval (default: all of it)",
    .variable = "WICK_FOR",
};

const struct command_option option_jitter = {
    .name = "jitter",
    .help = "start each --for window at a new random place in its interval",
    .variable = "WICK_JITTER",
};

const struct command_option option_disabled = {
    .name = "disabled",
    .help = "record nothing until `wick ctl PID enable`, or a trigger",
    .variable = "WICK_DISABLED",
};

const struct command_option option_trigger_for = {
    .name = "trigger-for",
    .value = "TIME",
    .help = "how long a trigger records (default: as --for, or else 10s)",
    .variable = "WICK_TRIGGER_FOR",
};

const struct command_option option_trigger_cpu = {
    .name = "trigger-cpu",
    .value = "PERCENT",
    .help = "trigger when CPU use rises to this share of one core, such as 80%",
    .variable = "WICK_TRIGGER_CPU",
};

const struct command_option option_trigger_rss = {
    .name = "trigger-rss",
    .value = "SIZE",
    .help = "trigger when resident memory rises to this size, such as 2GiB",
    .variable = "WICK_TRIGGER_RSS",
};

const struct command_option option_trigger_span = {
    .name = "trigger-span",
    .value = "NAME=TIME",
    .help =
        "trigger when a span of this name takes this long, as in request=100ms; may be repeated",
    .variable = "WICK_TRIGGER_SPAN",
};

const struct command_option option_trigger_before = {
    .name = "trigger-before",
    .value = "TIME",
    .help =
        "sample between windows too, so that a trigger keeps this much from before it (default: "
        "5s with --trigger-span or a program that calls wick_trigger, or else 0s)",
    .variable = "WICK_TRIGGER_BEFORE",
};

const struct command_option option_trigger_cooldown = {
    .name = "trigger-cooldown",
    .value = "TIME",
    .help = "the least time between two triggers by one level (default: 1m)",
    .variable = "WICK_TRIGGER_COOLDOWN",
};

static int refuse(const struct arguments *arguments, const struct command_option *option,
                  const char *expected)
{
    return cli_usage_error(arguments->command, "--%s (or %s) takes %s, not '%s'", option->name,
                           option->variable, expected, arguments_text(arguments, option));
}

static int read_time(const struct arguments *arguments, const struct command_option *option,
                     int64_t *time_ns)
{
    const char *text = arguments_text(arguments, option);
    if (text &&
        (!duration_parse(text, time_ns) || *time_ns < MIN_WINDOW_NS || *time_ns > MAX_WINDOW_NS))
        return refuse(arguments, option, "a time from 10ms to 1d, such as 10s or 5m");
    return 0;
}

static int add_span_trigger(const struct arguments *arguments, const char *text, struct plan *plan)
{
    struct schedule_plan *const schedule = &plan->schedule;
    struct span_trigger trigger = {0};
    const char *const equals = strrchr(text, '=');
    if (!equals || equals == text || equals - text > SPAN_MAX_NAME_BYTES ||
        !duration_parse(equals + 1, &trigger.length_ns) || trigger.length_ns < SPAN_SLOW_NS ||
        trigger.length_ns > MAX_WINDOW_NS)
        return cli_usage_error(
            arguments->command,
            "--trigger-span (or %s) takes a span's name and a time from 1ms to 1d, "
            "such as request=100ms, not '%s'",
            option_trigger_span.variable, text);
    if (!plan->kinds[kind_place(&kind_spans)])
        return cli_usage_error(arguments->command, "--trigger-span needs spans among --profiles");
    if (schedule->n_span_triggers == MAX_SPAN_TRIGGERS)
        return cli_usage_error(arguments->command, "give --trigger-span %d times at most",
                               MAX_SPAN_TRIGGERS);
    memcpy(trigger.name, text, (size_t)(equals - text));
    schedule->span_triggers[schedule->n_span_triggers++] = trigger;
    return 0;
}

static int read_span_triggers(const struct arguments *arguments, struct plan *plan)
{
    vec_for_each (given, &arguments->options)
        if (given->option == &option_trigger_span &&
            add_span_trigger(arguments, given->value, plan))
            return EXIT_USAGE;
    const char *before = arguments_text(arguments, &option_trigger_before);
    plan->schedule.has_before = before != NULL;
    if (!before || strcmp(before, "0") == 0 ||
        (duration_parse(before, &plan->schedule.before_ns) && plan->schedule.before_ns == 0))
        return 0;
    return read_time(arguments, &option_trigger_before, &plan->schedule.before_ns);
}

static int read_triggers(const struct arguments *arguments, struct schedule_plan *schedule)
{
    schedule->cooldown_ns = DEFAULT_COOLDOWN_NS;
    if (read_time(arguments, &option_trigger_for, &schedule->trigger_ns) ||
        read_time(arguments, &option_trigger_cooldown, &schedule->cooldown_ns) ||
        !arguments_percent(arguments, &option_trigger_cpu, &schedule->trigger_cpu_percent))
        return EXIT_USAGE;
    if (arguments_text(arguments, &option_trigger_cpu) && schedule->trigger_cpu_percent <= 0)
        return refuse(arguments, &option_trigger_cpu, "a share of one core above 0, such as 80%");
    const char *size = arguments_text(arguments, &option_trigger_rss);
    if (size && (!units_parse_size(size, &schedule->trigger_resident_bytes) ||
                 schedule->trigger_resident_bytes < MIN_TRIGGER_RESIDENT_BYTES))
        return refuse(arguments, &option_trigger_rss, "a size of 1MiB or more, such as 2GiB");
    return 0;
}

int schedule_options_read(const struct arguments *arguments, struct plan *plan)
{
    struct schedule_plan *const schedule = &plan->schedule;
    schedule->has_jitter = arguments_flag(arguments, &option_jitter);
    schedule->starts_disabled = arguments_flag(arguments, &option_disabled);
    if (read_time(arguments, &option_every, &schedule->every_ns) ||
        read_time(arguments, &option_for, &schedule->for_ns) ||
        read_triggers(arguments, schedule) || read_span_triggers(arguments, plan))
        return EXIT_USAGE;
    if (schedule->for_ns > 0 && schedule->every_ns == 0)
        return cli_usage_error(arguments->command,
                               "--for is a part of each interval, so it needs --every, as in "
                               "--every 1m --for 10s; to end the run after a time, use --duration");
    if (schedule->for_ns > schedule->every_ns)
        return cli_usage_error(arguments->command, "--for %s is longer than --every %s",
                               arguments_text(arguments, &option_for),
                               arguments_text(arguments, &option_every));
    if (schedule->has_jitter && schedule->for_ns == 0)
        return cli_usage_error(arguments->command,
                               "--jitter moves a window within its interval, so it needs --for, as "
                               "in --every 1m --for 10s --jitter");
    return 0;
}
