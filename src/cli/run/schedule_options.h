/* schedule_options.h: the options that say when the recording runs. */
#ifndef WICK_CLI_RUN_SCHEDULE_OPTIONS_H
#define WICK_CLI_RUN_SCHEDULE_OPTIONS_H

#include "agent/plan.h"
#include "cli/command.h"

extern const struct command_option option_every, option_for, option_jitter, option_disabled,
    option_trigger_for, option_trigger_cpu, option_trigger_rss, option_trigger_span,
    option_trigger_before, option_trigger_cooldown;

#define SCHEDULE_OPTIONS                                                       \
    &option_every, &option_disabled, &option_trigger_cpu, &option_trigger_rss, \
        &option_trigger_span, &option_trigger_before, &option_trigger_for,     \
        &option_trigger_cooldown

/* Returns 0, or prints why not and returns the exit status. */
int schedule_options_read(const struct arguments *arguments, struct plan *plan);

#endif
