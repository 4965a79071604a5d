/* failure.h: shows where a query went wrong. */
#ifndef WICK_CLI_SQL_FAILURE_H
#define WICK_CLI_SQL_FAILURE_H

#include "sql/shell.h"

/* Prints the cause, and the line of `text` with a mark under the place. `source` is the name of the
 * file that the text is from, or NULL. Returns EXIT_FAILURE. */
int sql_failure_print(const struct shell_failure *failure, const char *text, const char *source);

#endif
