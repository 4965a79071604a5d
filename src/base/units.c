#include "base/units.h"

#include "base/clock.h"
#include "base/vec.h"

#include <inttypes.h>
#include <stdio.h>

struct scale {
    const char *name; /* In a profile. */
    const char *suffix;
    int64_t size;
};

/* Each runs from small to large, and ends with {0}. */
static const struct scale times[] = {
    {"nanoseconds", "ns", 1},
    {"microseconds", "us", 1000},
    {"milliseconds", "ms", NS_PER_MS},
    {"seconds", "s", NS_PER_SECOND},
    {"hours", "h", 3600 * NS_PER_SECOND},
    {0},
};
static const struct scale sizes[] = {
    {"bytes", "B", 1},
    {"kilobytes", "KiB", INT64_C(1) << 10},
    {"megabytes", "MiB", INT64_C(1) << 20},
    {"gigabytes", "GiB", INT64_C(1) << 30},
    {"terabytes", "TiB", INT64_C(1) << 40},
    {"petabytes", "PiB", INT64_C(1) << 50},
    {0},
};

/* Producers write "nanoseconds", "nanosecond" or "ns". */
static int64_t size_of_unit(const struct scale *scales, const char *unit)
{
    const size_t length = strlen(unit);
    for (const struct scale *scale = scales; scale->name; scale++)
        if (strcmp(unit, scale->suffix) == 0 ||
            (length + 1 >= strlen(scale->name) && strncmp(unit, scale->name, length) == 0))
            return scale->size;
    return 0;
}

/* Uses the largest unit of which there is one, once rounded. */
static struct quantity format_scaled(double value, const struct scale *scale)
{
    const double magnitude = __builtin_fabs(value);
    while (scale[1].name && magnitude / (double)scale[1].size >= 0.9995)
        scale++;
    const double scaled = magnitude / (double)scale->size;
    const int decimals = scale->size == 1 || scaled >= 99.95 ? 0 : scaled >= 9.995 ? 1 : 2;

    struct quantity result;
    snprintf(result.text, sizeof result.text, "%.*f%s", decimals, value / (double)scale->size,
             scale->suffix);
    return result;
}

static struct quantity format_count(int64_t value)
{
    char digits[24];
    const int length = snprintf(digits, sizeof digits, "%" PRId64, value);
    struct quantity result = {0};
    char *out = result.text;
    for (int i = 0; i < length; i++) {
        if (i > (value < 0) && (length - i) % 3 == 0)
            *out++ = ',';
        *out++ = digits[i];
    }
    return result;
}

bool units_parse_size(const char *text, int64_t *bytes)
{
    char *suffix;
    const double number = strtod(text, &suffix);
    if (suffix == text || suffix != text + strspn(text, "0123456789."))
        return false;
    suffix += *suffix == ' ';
    for (const struct scale *scale = sizes; scale->name; scale++) {
        const bool has_letter = scale->size > 1 && strncasecmp(suffix, scale->suffix, 1) == 0;
        const char *rest = suffix + has_letter;
        const double value = number * (double)scale->size;
        if ((has_letter || scale->size == 1) && value < 0x1p62 &&
            (scale->size > 1 || value == (double)(int64_t)value) &&
            (!*rest || strcasecmp(rest, "B") == 0 || (has_letter && strcasecmp(rest, "iB") == 0))) {
            *bytes = (int64_t)value;
            return true;
        }
    }
    return false;
}

int64_t units_time_scale(const char *unit)
{
    return size_of_unit(times, unit);
}

struct quantity units_format(int64_t value, const char *unit)
{
    const int64_t nanoseconds = size_of_unit(times, unit);
    const int64_t bytes = size_of_unit(sizes, unit);
    if (value != 0 && nanoseconds != 0)
        return format_scaled((double)value * (double)nanoseconds, times);
    if (value != 0 && bytes != 0)
        return format_scaled((double)value * (double)bytes, sizes);
    if (strcmp(unit, "microcount") == 0) { /* Fractional counts. */
        struct quantity result;
        snprintf(result.text, sizeof result.text, "%.12g", (double)value / 1e6);
        return result;
    }
    return format_count(value);
}

struct quantity units_percent(int64_t part, int64_t whole)
{
    if (whole == 0)
        return (struct quantity){"-"};
    if (part == 0)
        return (struct quantity){"0%"};
    const double percent = 100.0 * (double)part / (double)whole;
    if (__builtin_fabs(percent) < 0.05)
        return percent > 0 ? (struct quantity){"<0.1%"} : (struct quantity){">-0.1%"};

    struct quantity result;
    snprintf(result.text, sizeof result.text, "%.1f%%", percent);
    return result;
}
