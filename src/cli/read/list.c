/* list.c: `wick list`. */
#include "cli/read/function_command.h"

static int run(const struct arguments *arguments)
{
    return function_command_run(arguments, &section_listing);
}

const struct command command_list = {
    .name = "list",
    .summary = "show a function's source lines, with their cost",
    .operands = "FUNCTION [INPUT...]",
    .description = "Shows what each line costs itself (flat) and with all that it calls "
                   "(cum). " FUNCTION_DESCRIPTION INPUT_DESCRIPTION,
    .options = (const struct command_option *const[]){&option_functions, &option_source,
                                                      INPUT_OPTIONS, NULL},
    .examples =
        (const struct command_example[]){
            {"wick list parse_request", "in the newest run"},
            {"wick list --source ~/src/server Cache::find cpu.pb.gz",
             "a profile from another machine"},
            {0},
        },
    .run = run,
};
