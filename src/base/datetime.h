/* datetime.h: lengths and points of time, as people type and read them. */
#ifndef WICK_BASE_DATETIME_H
#define WICK_BASE_DATETIME_H

#include <stdbool.h>
#include <stdint.h>

/* "90s", "1.5h", "1h30m". The units are ns, us, ms, s, m, h, d and w. */
bool duration_parse(const char *text, int64_t *duration_ns);

/* Gives Unix time, from any of:
 *   10m, now                      an age;
 *   2026-12-25, 2026-12-25 07:59  in local time, with optional seconds and a T for the space;
 *   2026-12-25T07:59:01.5+02:00   with an offset, or Z;
 *   07:59                         today;
 *   20261225T075901.123Z          as in a file's name;
 *   @1798185541                   Unix seconds. */
bool datetime_parse(const char *text, int64_t now_ns, int64_t *time_ns);

/* The same, where a time with no zone is in UTC. */
bool datetime_parse_utc(const char *text, int64_t now_ns, int64_t *time_ns);

struct datetime {
    char text[40];
};

/* In local time, in a form that `datetime_parse` takes: "2026-12-25 07:59:01Z". */
struct datetime datetime_format(int64_t time_ns);

/* The same to the millisecond, and as one word: "2026-12-25T07:59:01.123Z". It is not negative. */
struct datetime datetime_format_ms(int64_t time_ns);

#endif
