/* inputs.h: the options and operands that the commands which read profiles share. */
#ifndef WICK_CLI_INPUTS_H
#define WICK_CLI_INPUTS_H

#include "cli/command.h"

#include <wick/profile.h>

extern const struct command_option option_kind;
extern const struct command_option option_type;
extern const struct command_option option_json;

typedef int profile_visitor(const struct wick_profile *profile, void *context,
                            struct wick_error *err);

/* Calls `visit` on each profile that the operands stand for, with one in memory at a time.
 * An error, the visitor's too, ends the walk and names the file. */
int inputs_visit(const struct arguments *arguments, profile_visitor *visit, void *context,
                 struct wick_error *err);

#endif
