/* run.c: `wick run`. */
#include "base/clock.h"
#include "base/moment.h"
#include "base/units.h"
#include "cli/command.h"
#include "cli/summary.h"
#include "collect/caveats.h"

#include <fcntl.h>

static const struct command_option option_output = {
    .name = "output",
    .letter = 'o',
    .value = "DIR",
    .help = "write profiles here (default: a new folder under ./wick-profiles)",
    .variable = "WICK_OUTPUT",
};

static const struct command_option option_profiles = {
    .name = "profiles",
    .value = "KIND,...",
    .help = "record only some of cpu, heap, allocs, peak, mapped, block, mutex, wall and threads "
            "(default: all)",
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

static const struct command_option option_quiet = {
    .name = "quiet",
    .letter = 'q',
    .help = "print only failures",
    .variable = "WICK_QUIET",
};

static int open_output(struct directory *directory, const char *output, const char *command,
                       struct wick_error *err)
{
    return output ? directory_open(directory, output, err)
                  : directory_open_run(directory, command, clock_ns(CLOCK_REALTIME), err);
}

static int run(const struct arguments *arguments)
{
    struct plan plan = {.hz = DEFAULT_HZ,
                        .heap_interval = DEFAULT_HEAP_INTERVAL,
                        .block_threshold_ns = DEFAULT_BLOCK_THRESHOLD_NS,
                        .wall_hz = DEFAULT_WALL_HZ,
                        .keeps_own_frames = arguments_flag(arguments, &option_own_frames)};
    char *const *command = arguments->operands;
    struct wick_error err;

    if (arguments->n_operands == 0)
        return cli_usage_error(&command_run, "name the command to run: wick run -- ./server");
    if (!arguments_integer(arguments, &option_hz, 1, MAX_HZ, &plan.hz) ||
        !arguments_integer(arguments, &option_wall_hz, 1, MAX_WALL_HZ, &plan.wall_hz))
        return EXIT_USAGE;
    const char *interval = arguments_text(arguments, &option_heap_interval);
    if (interval && (!units_parse_size(interval, &plan.heap_interval) || plan.heap_interval < 1 ||
                     plan.heap_interval > MAX_HEAP_INTERVAL))
        return cli_usage_error(&command_run,
                               "--heap-interval (or WICK_HEAP_INTERVAL) takes a size from 1 to "
                               "1GiB, such as 64KiB, not '%s'",
                               interval);
    const char *threshold = arguments_text(arguments, &option_block_threshold);
    if (threshold && strcmp(threshold, "0") == 0)
        plan.block_threshold_ns = 0;
    else if (threshold &&
             (!duration_parse(threshold, &plan.block_threshold_ns) || plan.block_threshold_ns < 0))
        return cli_usage_error(&command_run,
                               "--block-threshold (or WICK_BLOCK_THRESHOLD) takes a time such as "
                               "100us or 5ms, or 0, not '%s'",
                               threshold);
    if (plan_choose_kinds(&plan, arguments_text(arguments, &option_profiles), &err) != WICK_OK)
        return cli_usage_error(&command_run, "%s", err.message);

    supervisor_reserve_streams();
    char program[PATH_MAX];
    if (supervisor_find_command(command[0], program, &err) != WICK_OK) {
        cli_fail(&err);
        return err.code == WICK_ERR_NOT_FOUND ? EXIT_NO_SUCH_COMMAND : EXIT_CANNOT_RUN;
    }
    const char *output = arguments_text(arguments, &option_output);
    struct directory directory;
    if (plan_settle(&plan, &err) != WICK_OK ||
        open_output(&directory, output, command[0], &err) != WICK_OK)
        return cli_fail(&err);

    /* Now, since a server may run for days before the summary. */
    const char *excuse = caveat_for_executable(executable_inspect(AT_FDCWD, program));
    if (excuse)
        cli_note("%s %s", program, excuse);

    struct supervisor supervisor;
    if (supervisor_start(&supervisor, &plan, &directory, command, &err) != WICK_OK) {
        if (!output)
            directory_remove_if_empty(&directory);
        cli_fail(&err);
        return supervisor.exec_failed ? EXIT_CANNOT_RUN : EXIT_FAILURE;
    }
    supervisor_wait(&supervisor);
    summary_print(&(struct summary){.plan = &plan,
                                    .directory = &directory,
                                    .directory_was_named = output != NULL,
                                    .command_is_probed = !excuse,
                                    .quiet = arguments_flag(arguments, &option_quiet)},
                  &supervisor);
    return supervisor_finish(&supervisor);
}

const struct command command_run = {
    .name = "run",
    .summary = "run a command and profile it, with every process that it starts",
    .operands = "[--] COMMAND [ARGUMENT...]",
    .description =
        "Runs the command as it would run alone, and exits as it does. When its last "
        "process has ended, even by a crash or SIGKILL, one profile of each kind covers them all. "
        "The command needs no rebuild, but must be dynamically linked.",
    .options = (const struct command_option *const[]){&option_output, &option_profiles, &option_hz,
                                                      &option_heap_interval,
                                                      &option_block_threshold, &option_wall_hz,
                                                      &option_own_frames, &option_quiet, NULL},
    .examples =
        (const struct command_example[]){
            {"wick run -- ./server --port 8080", "until it exits, or you press Ctrl-C"},
            {"wick run --hz 5000 -- ./tool input.txt", "a short program, in more detail"},
            {"wick run --heap-interval 1 -- ./test", "every allocation, exactly"},
            {"wick run -o build-profile -- make -j8", "a whole build"},
            {0},
        },
    .stops_at_operand = true,
    .run = run,
};
