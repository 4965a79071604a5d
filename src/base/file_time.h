/* file_time.h: the time in the name of a run's folder or a profile's file: 20261225T075901.123Z.
 * Stamps are in UTC, and sort as their times do. */
#ifndef WICK_BASE_FILE_TIME_H
#define WICK_BASE_FILE_TIME_H

#include <stdbool.h>
#include <stdint.h>

/* Where runs go, and are looked for, when no directory is named. Holds STAMP-COMMAND folders. */
#define RUNS_FOLDER "wick-profiles"

struct stamp {
    char text[32];
};

/* `time_ms` is Unix time, and not negative. */
struct stamp stamp_format(int64_t time_ms);

bool stamp_starts(const char *text);

#endif
