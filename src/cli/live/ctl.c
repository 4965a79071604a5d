/* ctl.c: `wick ctl`. */
#include "base/clock.h"
#include "base/datetime.h"
#include "base/file_time.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/live/ctl_status.h"

#include <unistd.h>

#define ACTIONS "enable, disable, trigger or status"

static const struct command_option option_for = {
    .name = "for",
    .value = "TIME",
    .help = "how long a trigger records, such as 30s (default: the agent's)",
};

static const struct command_option option_wait = {
    .name = "wait",
    .help = "return once the trigger's files are written",
};

static const struct command_option option_status_json = {
    .name = "json",
    .help = "print the agent's status afterwards, as JSON",
};

static const char *const actions[] = {[REQUEST_STATUS] = "status",
                                      [REQUEST_ENABLE] = "enable",
                                      [REQUEST_DISABLE] = "disable",
                                      [REQUEST_TRIGGER] = "trigger"};

/* Unix times between which a trigger's window began. */
struct beginning {
    int64_t after_ms, before_ms;
};

static void announce(void *context, int64_t duration_ns)
{
    struct beginning *const beginning = context;
    beginning->before_ms = clock_ns(CLOCK_REALTIME) / NS_PER_MS + 1;
    if (isatty(STDERR_FILENO))
        cli_note("recording for %s", units_format(duration_ns, "nanoseconds").text);
}

static void print_outcome(const struct live_request *request, const json_t *status,
                          struct beginning beginning)
{
    if (request->command == REQUEST_ENABLE)
        fputs("enabled; profiles go to ", stdout);
    else if (request->command == REQUEST_DISABLE)
        fputs("disabled; the profiles so far are in ", stdout);
    else if (request->flags & REQUEST_WAIT)
        fputs("the trigger's profiles are in ", stdout);
    else
        printf("recording until %s; the profiles go to ",
               datetime_format(ctl_status_number(status, "trigger_ends_ns")).text);
    text_print(stdout, ctl_status_text(status, "directory"));
    putchar('\n');
    if (beginning.before_ms)
        printf("select its window with: --since %s --until %s\n",
               file_time_format(beginning.after_ms).text,
               file_time_format(beginning.before_ms).text);
}

static int ask(const struct live_request *request, bool wants_json)
{
    byte_vec answer = {0};
    struct wick_error err;
    struct beginning beginning = {.after_ms = clock_ns(CLOCK_REALTIME) / NS_PER_MS};
    const struct live_wait wait = {.started = announce, .context = &beginning};
    const int asked = live_ask(request, &wait, &answer, &err);
    json_t *const status = asked == WICK_OK ? ctl_status_parse(&answer, &err) : NULL;
    vec_free(&answer);
    if (!status)
        return cli_fail(&err);
    if (wants_json)
        return report_json_print(status, stdout, &err) == WICK_OK ? EXIT_SUCCESS : cli_fail(&err);
    if (request->command == REQUEST_STATUS)
        ctl_status_print(status, stdout);
    else
        print_outcome(request, status, beginning);
    json_decref(status);
    return EXIT_SUCCESS;
}

static int run(const struct arguments *arguments)
{
    struct live_request request = {.flags =
                                       arguments_flag(arguments, &option_wait) ? REQUEST_WAIT : 0};
    if (arguments->n_operands != 2)
        return cli_usage_error(&command_ctl, "name a process, and then one of " ACTIONS);
    if (!ctl_read_request(arguments, &option_for, &request))
        return EXIT_USAGE;
    for (enum request_command i = REQUEST_STATUS; i < ARRAY_COUNT(actions); i++)
        if (strcmp(actions[i], arguments->operands[1]) == 0)
            request.command = i;
    if (!request.command)
        return cli_usage_error(&command_ctl, "'%s' is no action; use " ACTIONS,
                               arguments->operands[1]);
    if (request.command != REQUEST_TRIGGER && (request.flags || request.duration_ns))
        return cli_usage_error(&command_ctl, "--for and --wait are only for trigger");
    return ask(&request, arguments_flag(arguments, &option_status_json));
}

const struct command command_ctl = {
    .name = "ctl",
    .summary = "enable, disable or trigger a running agent, or show its status",
    .operands = "PID enable|disable|trigger|status",
    .description = "PID is a profiled process, its `wick run` or its agent. Disabling writes the "
                   "window so far and records no more. A trigger records every kind once, even "
                   "while disabled, and fails if one is running. Only the agent's owner and root "
                   "may do any of this.",
    .options = (const struct command_option *const[]){&option_for, &option_wait,
                                                      &option_status_json, NULL},
    .examples =
        (const struct command_example[]){
            {"wick ctl 4242 status", "its schedule, processes, files and uploads"},
            {"wick ctl 4242 trigger --for 30s --wait", "every kind, over the next 30 seconds"},
            {0},
        },
    .run = run,
};
