/* run.c: `wick run`. */
#include "cli/command.h"

static int run(const struct arguments *arguments)
{
    return cli_usage_error(arguments->command, "this build has no agent");
}

const struct command command_run = {
    .name = "run",
    .summary = "profile a command",
    .operands = "-- COMMAND...",
    .stops_at_operand = true,
    .run = run,
};
