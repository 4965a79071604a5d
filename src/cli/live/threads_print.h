/* threads_print.h: a thread dump, for people and as JSON. */
#ifndef WICK_CLI_LIVE_THREADS_PRINT_H
#define WICK_CLI_LIVE_THREADS_PRINT_H

#include "remote/dump/dump.h"

#include <jansson.h>

void threads_print(const struct dump *dump, FILE *out);

/* NULL if memory ran out. */
json_t *threads_json(const struct dump *dump);

#endif
