/* process_dump.h: the threads of any process, from `wick threads --json`.
 *
 * A command does the work so that no DWARF library enters the program that loaded the extension,
 * and that program never becomes a tracer. */
#ifndef WICK_SQL_PROCESS_DUMP_H
#define WICK_SQL_PROCESS_DUMP_H

#include "sql/statement.h"

/* Gives a sample for each thread, with the labels of a `threads` profile, and where they are known
 * `lock`, `waits_for` and `state_ns`. The caller frees the profile either way. */
int process_dump(pid_t pid, const struct sql_statement *statement, struct wick_profile **profile,
                 struct wick_error *err);

#endif
