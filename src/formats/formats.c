#include "formats/formats.h"

#include "base/error.h"

#include <stdio.h>

/* The first that recognises an input reads it. pprof has no signature, so it stays last. */
static const struct format *const formats[] = {
    &format_pprof,
    NULL,
};

static int parse_recognised(const uint8_t *bytes, size_t size, struct wick_profile **profile,
                            struct wick_error *err)
{
    char names[256] = "";
    for (const struct format *const *format = formats; *format; format++) {
        if ((*format)->recognises(bytes, size))
            return (*format)->parse(bytes, size, profile, err);
        const size_t used = strlen(names);
        snprintf(names + used, sizeof names - used, "%s%s", used ? ", " : "", (*format)->name);
    }
    return wick_fail(err, WICK_ERR_FORMAT, "not a profile in a format that wick reads (%s)", names);
}

int formats_parse(const uint8_t *bytes, size_t size, struct wick_profile **profile,
                  struct wick_error *err)
{
    return gzip_parse(bytes, size, parse_recognised, profile, err);
}
