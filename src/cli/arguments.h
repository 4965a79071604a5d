/* arguments.h: parses a command's words by its declaration. */
#ifndef WICK_CLI_ARGUMENTS_H
#define WICK_CLI_ARGUMENTS_H

#include "cli/command.h"

/* Every command takes this one. */
extern const struct command_option option_help;

/* Takes --name VALUE, --name=VALUE, -n VALUE, -nVALUE and bundled letters, and after "--" only
 * operands. Names are never abbreviated, so a new option cannot break a script.
 *
 * `words` follow the command's name and end with NULL; the operands are moved to their start.
 * Returns 0, or an exit status after printing why. The caller frees `arguments` either way. */
int arguments_parse(struct arguments *arguments, const struct command *command, char **words);

void arguments_free(struct arguments *arguments);

#endif
