/* run.c: `wick run`. */
#include "agent/sandbox.h"
#include "base/environment.h"
#include "cli/run/run_options.h"
#include "cli/run/summary.h"
#include "collect/caveats.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

static void show_log_line(const char *line)
{
    cli_note("%s", line);
}

static int run_unprofiled(char *const *command, const char *reason)
{
    cli_note("%s runs unprofiled: %s", command[0], reason);
    environment_restore();
    execvp(command[0], command);
    cli_note("cannot run %s: %s", command[0], strerror(errno));
    return EXIT_CANNOT_RUN;
}

static int run(const struct arguments *arguments)
{
    struct plan plan;
    char *const *command = arguments->operands;
    struct wick_error err;

    if (arguments->n_operands == 0)
        return cli_usage_error(&command_run, "name the command to run: wick run -- ./server");
    const int usage = run_options_read(arguments, command[0], 0, &plan);
    if (usage != 0)
        return usage;

    supervisor_reserve_streams();
    char program[PATH_MAX];
    if (supervisor_find_command(command[0], program, &err) != WICK_OK) {
        cli_fail(&err);
        return err.code == WICK_ERR_NOT_FOUND ? EXIT_NO_SUCH_COMMAND : EXIT_CANNOT_RUN;
    }
    if (sandbox_check(&err) != WICK_OK)
        return run_unprofiled(command, err.message);
    const char *output = arguments_text(arguments, &run_option_output);
    struct directory directory;
    if (plan_settle(&plan, &err) != WICK_OK ||
        run_options_open_output(arguments, &directory, command[0], plan.schedule.every_ns > 0,
                                &err) != WICK_OK)
        return cli_fail(&err);

    /* Now, since a server may run for days before the summary. */
    const enum executable_kind kind = executable_inspect(AT_FDCWD, program);
    char said[2 * PATH_MAX] = "";
    if (caveat_for_executable(kind)) {
        snprintf(said, sizeof said, "%s %s", program, caveat_for_executable(kind));
        cli_note("%s", said);
    }

    struct supervisor supervisor;
    if (supervisor_start(&supervisor, &plan, &directory, command, &err) != WICK_OK) {
        if (!output)
            directory_remove_if_empty(&directory);
        cli_fail(&err);
        return supervisor.exec_failed ? EXIT_CANNOT_RUN : EXIT_FAILURE;
    }
    delivery_name_process(&plan.delivery, supervisor.command);
    supervisor_wait(&supervisor, show_log_line);
    summary_print(&(struct summary){.plan = &plan,
                                    .directory = &directory,
                                    .said = said,
                                    .directory_was_named = output != NULL,
                                    .command_is_sampled = kind != EXECUTABLE_PRIVILEGED,
                                    .quiet = arguments_flag(arguments, &run_option_quiet)},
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
        "The command needs no rebuild. Programs that wick cannot be loaded into, such as static "
        "ones, are sampled from outside.",
    .options = run_options,
    .examples =
        (const struct command_example[]){
            {"wick run -- ./server --port 8080", "until it exits, or you press Ctrl-C"},
            {"wick run --duration 30s -- ./server", "for half a minute"},
            {"wick run --hz 5000 -- ./tool input.txt", "a short program, in more detail"},
            {"wick run --heap-interval 1 -- ./test", "every allocation, exactly"},
            {"wick run --every 10s -o profiles -- ./server", "a set of profiles every 10 seconds"},
            {"wick run --disabled --trigger-cpu 80% -- ./server", "only when it gets busy"},
            {"wick run -o build-profile -- make -j8", "a whole build"},
            {0},
        },
    .stops_at_operand = true,
    .run = run,
};
