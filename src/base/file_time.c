#include "base/file_time.h"

#include <ctype.h>
#include <stdio.h>
#include <time.h>

struct stamp stamp_format(int64_t time_ms)
{
    const time_t seconds = time_ms / 1000;
    struct tm utc = {0};
    gmtime_r(&seconds, &utc);

    struct stamp stamp;
    const size_t used = strftime(stamp.text, sizeof stamp.text, "%Y%m%dT%H%M%S", &utc);
    snprintf(stamp.text + used, sizeof stamp.text - used, ".%03dZ", (int)(time_ms % 1000));
    return stamp;
}

bool stamp_starts(const char *text)
{
    for (const char *shape = "00000000T000000.000Z"; *shape; shape++, text++)
        if (*shape == '0' ? !isdigit((unsigned char)*text) : *text != *shape)
            return false;
    return true;
}
