/* elsewhere.h: where else to look for a function that the profile lacks. */
#ifndef WICK_CLI_READ_ELSEWHERE_H
#define WICK_CLI_READ_ELSEWHERE_H

#include "cli/command.h"

/* For a command whose first operand is the function and whose others are inputs. If those have
 * several kinds, it rewrites the error to name the one that was read, and those that have it. */
void elsewhere_explain(const struct arguments *arguments, struct wick_error *err);

#endif
