/* man.h: man pages, made from the commands' declarations. */
#ifndef WICK_CLI_HELP_MAN_H
#define WICK_CLI_HELP_MAN_H

#include "cli/command.h"

#include <stdio.h>

void man_print_overview(FILE *out);

void man_print_command(const struct command *command, FILE *out);

#endif
