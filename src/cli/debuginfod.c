/* debuginfod.c: `wick debuginfod`, which wick runs to download debug files. */
#include "symbols/debug_files/debuginfod.h"
#include "cli/command.h"

static int run(const struct arguments *arguments)
{
    if (arguments->n_operands != 1)
        return cli_usage_error(&command_debuginfod, "only wick runs this command");
    debuginfod_serve(arguments->operands[0]);
    return EXIT_FAILURE;
}

const struct command command_debuginfod = {
    .name = "debuginfod",
    .operands = "CACHE",
    .description = "Downloads debug files for another wick process. Only wick runs this.",
    .options = (const struct command_option *const[]){NULL},
    .run = run,
};
