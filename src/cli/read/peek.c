/* peek.c: `wick peek`. */
#include "cli/read/function_command.h"

static int run(const struct arguments *arguments)
{
    return function_command_run(arguments, &section_peek);
}

const struct command command_peek = {
    .name = "peek",
    .summary = "show a function's callers and callees",
    .operands = "FUNCTION [INPUT...]",
    .description =
        "Splits a function's cost by who calls it, and by what it calls. " FUNCTION_DESCRIPTION
            INPUT_DESCRIPTION,
    .options = (const struct command_option *const[]){&option_functions, INPUT_OPTIONS, NULL},
    .examples =
        (const struct command_example[]){
            {"wick peek malloc", "who calls it, in the newest run"},
            {"wick peek --base monday/ 'parse_.*' tuesday/", "which of their calls have grown"},
            {0},
        },
    .run = run,
};
