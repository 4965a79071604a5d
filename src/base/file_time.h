/* file_time.h: the time in the name of a run's folder or a profile's file: 20261225T075901.123Z.
 * It is in UTC, so names sort as their times do. */
#ifndef WICK_BASE_FILE_TIME_H
#define WICK_BASE_FILE_TIME_H

#include "base/datetime.h"

/* Where runs go, and are looked for, when no directory is named. Holds TIME-COMMAND folders. */
#define RUNS_FOLDER "wick-profiles"

/* A window's times file is named by these, around its time. */
#define TIMES_FILE_PREFIX "times"
#define TIMES_FILE_SUFFIX ".gz"

/* `time_ms` is Unix time, and not negative. */
struct datetime file_time_format(int64_t time_ms);

/* Reads one at the start of `text`, and returns what follows it; NULL if there is none. `time_ns`
 * may be NULL. */
const char *file_time_parse(const char *text, int64_t *time_ns);

#endif
