/* prompt.h: `wick sql` on a terminal. */
#ifndef WICK_CLI_SQL_PROMPT_H
#define WICK_CLI_SQL_PROMPT_H

#include "sql/shell.h"

/* Reads and runs statements until the user leaves. Returns the exit status. */
int sql_prompt(struct shell *shell);

#endif
