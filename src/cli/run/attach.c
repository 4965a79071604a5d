/* attach.c: `wick attach`. */
#include "launch/attach.h"

#include "agent/sandbox.h"
#include "base/units.h"
#include "cli/run/run_options.h"
#include "cli/run/summary.h"

static void show_log_line(const char *line)
{
    cli_note("%s", line);
}

static int run(const struct arguments *arguments)
{
    pid_t pid;
    if (arguments->n_operands != 1 || !live_parse_pid(arguments->operands[0], &pid))
        return cli_usage_error(
            &command_attach, "name one process by its pid, as in: wick attach $(pgrep -o server)");
    char name[ARENA_NAME_BYTES];
    struct wick_error err;
    if (attach_check(pid, name, &err) != WICK_OK)
        return cli_fail(&err);
    struct plan plan;
    const int usage = run_options_read(arguments, name, pid, &plan);
    if (usage != 0)
        return usage;
    const char *duration = arguments_text(arguments, &attach_option_for);
    if (duration && !live_parse_duration(duration, &plan.duration_ns))
        return cli_usage_error(&command_attach,
                               "--for takes a time of up to 1d, such as 30s, not '%s'", duration);

    supervisor_reserve_streams();
    struct directory directory;
    struct supervisor supervisor;
    const bool is_quiet = arguments_flag(arguments, &run_option_quiet);
    const bool is_named = arguments_text(arguments, &run_option_output) != NULL;
    if (sandbox_check(&err) != WICK_OK || plan_settle(&plan, &err) != WICK_OK ||
        run_options_open_output(arguments, &directory, name, plan.schedule.every_ns > 0, &err) !=
            WICK_OK)
        return cli_fail(&err);
    if (supervisor_attach(&supervisor, &plan, &directory, &err) != WICK_OK) {
        if (!is_named)
            directory_remove_if_empty(&directory);
        return cli_fail(&err);
    }
    delivery_name_process(&plan.delivery, pid);
    if (!is_quiet)
        cli_note("sampling %s (%d) and its children %s%s", name, pid,
                 duration ? "for " : "until Ctrl-C", duration ?: "");
    supervisor_wait_attached(&supervisor, show_log_line);
    return summary_print(&(struct summary){.plan = &plan,
                                           .directory = &directory,
                                           .directory_was_named = is_named,
                                           .command_is_sampled = true,
                                           .quiet = is_quiet},
                         &supervisor)
               ? EXIT_SUCCESS
               : EXIT_FAILURE;
}

const struct command command_attach = {
    .name = "attach",
    .summary = "profile a process that is already running, with its children",
    .operands = "PID",
    .description = "Samples the process from outside. Nothing is loaded into it, it gets no "
                   "signal, and it is unaffected if wick is killed. The kinds are cpu, wall, "
                   "threads and faults; the others need `wick run`.",
    .options = attach_options,
    .examples =
        (const struct command_example[]){
            {"wick attach 4242 --for 30s", "what it does in the next half minute"},
            {"sudo wick attach 4242 --kernel", "into the kernel, until Ctrl-C"},
            {"wick attach 4242 --every 10s -o profiles", "a set of profiles every 10 seconds"},
            {0},
        },
    .run = run,
};
