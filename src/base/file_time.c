#include "base/file_time.h"

#include "base/clock.h"
#include "base/text.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

struct datetime file_time_format(int64_t time_ms)
{
    const time_t seconds = time_ms / 1000;
    struct tm utc = {0};
    gmtime_r(&seconds, &utc);

    struct datetime name;
    const size_t used = strftime(name.text, sizeof name.text, "%Y%m%dT%H%M%S", &utc);
    snprintf(name.text + used, sizeof name.text - used, ".%03dZ", (int)(time_ms % 1000));
    return name;
}

const char *file_time_parse(const char *text, int64_t *time_ns)
{
    struct tm utc = {0};
    const char *const rest = strptime(text, "%Y%m%dT%H%M%S.", &utc);
    if (!rest || strspn(rest, "0123456789") != 3)
        return NULL;
    const int64_t time_ms = timegm(&utc) * 1000 + strtol(rest, NULL, 10);
    /* Only what prints back the same is a name that wick gave. */
    if (time_ms < 0 || time_ms > INT64_MAX / NS_PER_MS ||
        !text_starts_with(text, file_time_format(time_ms).text))
        return NULL;
    if (time_ns)
        *time_ns = time_ms * NS_PER_MS;
    return rest + strlen("123Z");
}
