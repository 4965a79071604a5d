/* help.h: help pages, made from the commands' declarations. */
#ifndef WICK_CLI_HELP_H
#define WICK_CLI_HELP_H

#include "cli/command.h"

#include <stdio.h>

/* `commands` ends with NULL. One with no summary is not listed. */
void help_print_overview(const struct command *const *commands, FILE *out);

void help_print_command(const struct command *command, FILE *out);

#endif
