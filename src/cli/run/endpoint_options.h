/* endpoint_options.h: the options that say where the agent serves HTTP. */
#ifndef WICK_CLI_RUN_ENDPOINT_OPTIONS_H
#define WICK_CLI_RUN_ENDPOINT_OPTIONS_H

#include "agent/plan.h"
#include "cli/command.h"

extern const struct command_option option_listen, option_listen_token_file;

#define ENDPOINT_OPTIONS &option_listen, &option_listen_token_file

/* Returns 0, or prints why not and returns the exit status. */
int endpoint_options_read(const struct arguments *arguments, struct plan *plan);

#endif
