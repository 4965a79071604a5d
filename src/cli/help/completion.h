/* completion.h: completion scripts for shells, made from the commands' declarations.
 *
 * What is offered for a value or an operand follows from what help calls it, such as DIR or PID. */
#ifndef WICK_CLI_HELP_COMPLETION_H
#define WICK_CLI_HELP_COMPLETION_H

#include "cli/command.h"

#include <stdio.h>

enum offer_type {
    OFFER_NOTHING,
    OFFER_WORDS,
    OFFER_FILES,
    OFFER_FOLDERS,
    OFFER_PIDS,
    OFFER_COMMAND, /* And after it, whatever that command takes. */
    N_OFFER_TYPES
};

struct offer {
    enum offer_type type;
    bool repeats;    /* It holds for every later operand too. */
    char words[256]; /* With spaces between. */
};

struct offer completion_of_value(const struct command_option *option);

/* Counts from 0. Returns false past the last operand of the usage line. */
bool completion_of_operand(const struct command *command, size_t index, struct offer *offer);

void completion_print_bash(FILE *out);
void completion_print_zsh(FILE *out);
void completion_print_fish(FILE *out);

#endif
