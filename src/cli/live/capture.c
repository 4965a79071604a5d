/* capture.c: `wick capture`. */
#include "base/units.h"
#include "cli/live/ctl_status.h"
#include "cli/live_wait.h"
#include "cli/output.h"

#include <wick/profile.h>

static const struct command_option option_output = {
    .name = "output",
    .letter = 'o',
    .value = "OUT",
    .help = "the file to write, or - for standard output",
};

static const struct command_option option_for = {
    .name = "for",
    .value = "TIME",
    .help = "how long to record, such as 30s (default: 5s); not for snapshots",
};

static const struct command_option option_tree = {
    .name = "tree",
    .help = "cover every process that the same agent profiles",
};

static void describe(const char *path, const char *kind, const byte_vec *bytes)
{
    struct wick_profile *profile;
    if (wick_profile_read(bytes->items, bytes->count, NULL, &profile, NULL, NULL) != WICK_OK)
        return;
    const int64_t duration_ns = wick_profile_get_number(profile, WICK_PROFILE_DURATION_NS);
    const bool is_empty = wick_profile_count(profile, WICK_PROFILE_SAMPLES) == 0;
    cli_note("wrote %s: %s of %s%s", path,
             duration_ns ? units_format(duration_ns, "nanoseconds").text : "a snapshot", kind,
             is_empty ? ", with no samples" : "");
    wick_profile_free(profile);
}

static int run(const struct arguments *arguments)
{
    const char *const path = arguments_text(arguments, &option_output);
    struct live_request request = {
        .command = REQUEST_CAPTURE,
        .flags = arguments_flag(arguments, &option_tree) ? REQUEST_WHOLE_TREE : 0};
    if (arguments->n_operands != 2)
        return cli_usage_error(&command_capture,
                               "name a process and a kind: wick capture PID cpu -o cpu.pb.gz");
    if (!ctl_read_request(arguments, &option_for, &request))
        return EXIT_USAGE;
    if (!path || !*path)
        return cli_usage_error(&command_capture, "name the file to write with -o, or use -o -");

    byte_vec bytes = {0};
    struct wick_error err;
    int status = live_set_kind(&request, arguments->operands[1], &err);
    if (status == WICK_OK)
        status = output_check(path, true, &err) ?: output_check_place(path, &err);
    if (status == WICK_OK)
        status = live_ask(&request, &live_wait_for_user, &bytes, &err);
    live_wait_end();
    if (status == WICK_OK)
        status = output_write(path, bytes.items, bytes.count, &err);
    if (status == WICK_OK && !output_is_standard(path))
        describe(path, request.kind, &bytes);
    vec_free(&bytes);
    return status == WICK_OK ? EXIT_SUCCESS : cli_fail(&err);
}

const struct command command_capture = {
    .name = "capture",
    .summary = "take a profile from a process that is being profiled",
    .operands = "PID KIND -o OUT",
    .description =
        "Records one kind of profile, even while the agent is disabled, and leaves its "
        "schedule alone. Snapshots such as heap come at once. Ctrl-C, or the exit of the "
        "process, ends it early and keeps what there is. The pid of `wick run` or of the "
        "agent stands for the whole tree.",
    .options =
        (const struct command_option *const[]){&option_output, &option_for, &option_tree, NULL},
    .examples =
        (const struct command_example[]){
            {"wick capture 4242 cpu --for 30s -o cpu.pb.gz", "the next 30 seconds"},
            {"wick capture 4242 heap --tree -o heap.pb.gz", "what all its processes hold now"},
            {"wick top pid:4242", "a report, with no file"},
            {0},
        },
    .run = run,
};
