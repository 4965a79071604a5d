/* retention_options.h: the options that say what the directory keeps. */
#ifndef WICK_CLI_RUN_RETENTION_OPTIONS_H
#define WICK_CLI_RUN_RETENTION_OPTIONS_H

#include "agent/plan.h"
#include "cli/command.h"

extern const struct command_option option_keep;

#define RETENTION_OPTIONS &option_keep

/* Returns 0, or prints why not and returns the exit status. */
int retention_options_read(const struct arguments *arguments, struct plan *plan);

#endif
