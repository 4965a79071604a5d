/* log.h: where a process that runs unattended tells of trouble. Any thread may write.
 *
 * wick.log is private, and appears with its first line. At 1 MiB it becomes wick.log.1. A line that
 * recurs is written once in ten minutes, with how often it was left out. */
#ifndef WICK_STORE_LOG_H
#define WICK_STORE_LOG_H

#include "store/directory.h"

/* From now on lines go to the directory's wick.log, and to `relay` unless that is NULL. Before,
 * they go to stderr. */
void log_open(const struct directory *directory, void (*relay)(const char *line, void *context),
              void *context);

/* Control characters are escaped. Never pass a secret. */
void log_line(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Writes the counts of repeats that are still owed. Call it before exiting. */
void log_flush(void);

#endif
