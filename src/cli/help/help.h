/* help.h: help pages, made from the commands' declarations. */
#ifndef WICK_CLI_HELP_HELP_H
#define WICK_CLI_HELP_HELP_H

#include "cli/command.h"

#include <stdio.h>

#define HELP_PURPOSE "the always-on profiler for native Linux programs"

/* The examples of the overview. Ends with {0}. */
extern const struct command_example help_first_steps[];

void help_print_overview(FILE *out);

void help_print_command(const struct command *command, FILE *out);

#endif
