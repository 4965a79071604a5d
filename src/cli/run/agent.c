/* agent.c: `wick agent`, which libwick.so runs (src/probe/client/spawn.h). It prints the settings.
 */
#include "agent/agent.h"
#include "agent/sandbox.h"
#include "base/clock.h"
#include "cli/run/run_options.h"
#include "input/live.h"
#include "proc/procfs.h"

#include <stdio.h>
#include <unistd.h>

#define CONTAINED_WINDOW_NS (30 * NS_PER_SECOND)

static int run(const struct arguments *arguments)
{
    if (arguments->n_operands != 2) {
        return arguments->n_operands > 2
                   ? cli_usage_error(&command_agent, "'%s' is no option", arguments->operands[0])
                   : cli_usage_error(&command_agent, "only libwick.so runs this command");
    }
    pid_t starter;
    if (!live_parse_pid(arguments->operands[0], &starter))
        return cli_usage_error(&command_agent, "'%s' is no pid", arguments->operands[0]);
    struct plan plan;
    const int usage = run_options_read(arguments, arguments->operands[1], 0, &plan);
    if (usage != 0)
        return usage;

    struct wick_error err;
    struct directory directory;
    if (sandbox_check(&err) != WICK_OK || plan_settle(&plan, &err) != WICK_OK ||
        run_options_open_output(arguments, &directory, arguments->operands[1],
                                plan.schedule.every_ns > 0 || getenv(SETTINGS_PRELOADED_VARIABLE),
                                &err) != WICK_OK)
        return cli_fail(&err);
    plan.settings.starter_pid = (uint64_t)starter;
    /* Should the first process of a pid namespace be killed or crash, the agent goes with it. */
    if (plan.settings.is_contained && plan.schedule.every_ns == 0 &&
        (starter == 1 || procfs_status_number(starter, "PPid") == 1))
        plan.schedule.every_ns = CONTAINED_WINDOW_NS;

    struct standby standby;
    int link;
    pid_t agent;
    if (standby_open(&standby, &plan.settings, false, &err) != WICK_OK ||
        agent_start(&plan, &directory, &standby, &link, &agent, &err) != WICK_OK) {
        directory_remove_if_empty(&directory);
        return cli_fail(&err);
    }
    close(link);

    char text[SETTINGS_TEXT_BYTES];
    settings_format(&plan.settings, text);
    puts(text);
    return EXIT_SUCCESS;
}

const struct command command_agent = {
    .name = "agent",
    .operands = "PID PROGRAM",
    .description = "Starts an agent for a process, and prints its settings. Only libwick.so runs "
                   "this, for wick_start or when it is preloaded.",
    .options = run_options,
    .run = run,
};
