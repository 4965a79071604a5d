/* units.h: quantities as people read them. */
#ifndef WICK_BASE_UNITS_H
#define WICK_BASE_UNITS_H

#include <stdbool.h>
#include <stdint.h>

/* Returned by value, so that `units_format(n, "bytes").text` can be an argument of printf. */
struct quantity {
    char text[32];
};

/* Times and sizes get three digits and a suffix: "1.25s", "340ms", "12.0MiB". Anything else is
 * exact, in groups: "1,234,567". `unit` is a pprof unit, such as "nanoseconds". */
struct quantity units_format(int64_t value, const char *unit);

/* "41.2%". A share that is not zero never looks it: "<0.1%". "-" if `whole` is zero. */
struct quantity units_percent(int64_t part, int64_t whole);

/* Reads "4096", "512K", "1.5MiB" or "2 GB". Every suffix is a power of 1,024. */
bool units_parse_size(const char *text, int64_t *bytes);

/* Nanoseconds in one `unit`, or 0 if it is not a unit of time. */
int64_t units_time_scale(const char *unit);

#endif
