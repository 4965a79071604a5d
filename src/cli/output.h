/* output.h: where a command writes a profile. The path "-" is standard output. */
#ifndef WICK_CLI_OUTPUT_H
#define WICK_CLI_OUTPUT_H

#include "cli/command.h"

/* Also by another name, such as /dev/stdout. */
bool output_is_standard(const char *path);

/* Refuses binary data for a terminal, before any work is done for it. */
int output_check(const char *path, bool is_binary, struct wick_error *err);

/* Refuses a path that plainly cannot be written, before work that cannot be done again. */
int output_check_place(const char *path, struct wick_error *err);

/* A file appears whole or not at all. Text for a terminal is escaped. */
int output_write(const char *path, const void *bytes, size_t size, struct wick_error *err);

#endif
