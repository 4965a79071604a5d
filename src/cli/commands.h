/* commands.h: the table of commands. */
#ifndef WICK_CLI_COMMANDS_H
#define WICK_CLI_COMMANDS_H

#include "cli/command.h"

/* In the order that help lists them. Ends with NULL. */
extern const struct command *const all_commands[];

#endif
