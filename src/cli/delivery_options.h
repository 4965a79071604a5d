/* delivery_options.h: the options that say where profiles are sent. */
#ifndef WICK_CLI_DELIVERY_OPTIONS_H
#define WICK_CLI_DELIVERY_OPTIONS_H

#include "agent/plan.h"
#include "cli/command.h"

extern const struct command_option option_service;

#define DELIVERY_OPTIONS &option_service

/* Returns 0, or prints why not and returns the exit status. */
int delivery_options_read(const struct arguments *arguments, struct plan *plan);

#endif
