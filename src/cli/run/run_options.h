/* run_options.h: the options and WICK_ variables that say what to record and where it goes.
 * `wick run` shares them with `wick agent`, and so with wick_start and LD_PRELOAD. */
#ifndef WICK_CLI_RUN_RUN_OPTIONS_H
#define WICK_CLI_RUN_RUN_OPTIONS_H

#include "agent/plan.h"
#include "cli/command.h"
#include "store/directory.h"

extern const struct command_option *const run_options[];
extern const struct command_option *const attach_options[];
extern const struct command_option attach_option_for;
extern const struct command_option run_option_output;
extern const struct command_option run_option_quiet;
extern const struct command_option run_option_dispatch_frames;

/* Fills in the user's part of the plan. Returns 0, or prints a usage error and returns its status.
 */
int run_options_read(const struct arguments *arguments, const char *program, pid_t target,
                     struct plan *plan);

/* With `may_wait`, a directory that cannot be written to yet is only worth a note. */
int run_options_open_output(const struct arguments *arguments, struct directory *directory,
                            const char *program, bool may_wait, struct wick_error *err);

#endif
