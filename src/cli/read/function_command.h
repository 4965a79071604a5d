/* function_command.h: what `wick list` and `wick peek` share. */
#ifndef WICK_CLI_READ_FUNCTION_COMMAND_H
#define WICK_CLI_READ_FUNCTION_COMMAND_H

#include "cli/read/inputs.h"
#include "report/function/report.h"

#define FUNCTION_DESCRIPTION                                                                   \
    "FUNCTION is a name, with or without its scope and parameters, or else a pattern to find " \
    "in names. "

extern const struct command_option option_functions, option_source;

int function_command_run(const struct arguments *arguments, const struct function_section *section);

#endif
