/* title.h: what a process calls itself in `ps`, such as "postgres: checkpointer".
 *
 * Titles often go on with arguments, addresses and queries, which may be secret and have no end of
 * values. So only their first plain words are kept. */
#ifndef WICK_COLLECT_TITLE_H
#define WICK_COLLECT_TITLE_H

#include "collect/process.h"

enum { TITLE_BYTES = 64, MAX_TITLES = 256 };

/* Gives the label for the first string of a command line, or "". `arguments` are those that the
 * program started with, or NULL if they are unknown. */
void title_reduce(const char *text, const struct argument_hashes *arguments,
                  char title[TITLE_BYTES]);

/* Reads it again if the process has run and that is due, which grows rarer with its age. */
void title_update(struct process *process, int64_t now_ns);

#endif
