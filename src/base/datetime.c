#include "base/datetime.h"

#include "base/clock.h"
#include "base/vec.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>

/* Each `take` moves `*at` past what it reads. */

static bool take_text(const char **at, const char *text)
{
    const bool is_there = strncmp(*at, text, strlen(text)) == 0;
    *at += is_there ? strlen(text) : 0;
    return is_there;
}

/* An optional ".DIGITS", or ",DIGITS" as many logs have it, as that part of `unit_ns`. */
static int64_t take_fraction(const char **at, int64_t unit_ns)
{
    int64_t part_ns = 0;
    if ((**at == '.' || **at == ',') && isdigit((unsigned char)(*at)[1]))
        for (++*at; isdigit((unsigned char)**at); ++*at)
            part_ns += (**at - '0') * (unit_ns /= 10);
    return part_ns;
}

/* Adds a decimal number of `unit_ns` to `*sum_ns`. */
static bool take_amount(const char **at, int64_t unit_ns, int64_t *sum_ns)
{
    if (!isdigit((unsigned char)**at))
        return false;
    int64_t whole = 0;
    for (; isdigit((unsigned char)**at); ++*at)
        if (__builtin_mul_overflow(whole, 10, &whole) ||
            __builtin_add_overflow(whole, **at - '0', &whole))
            return false;
    return !__builtin_mul_overflow(whole, unit_ns, &whole) &&
           !__builtin_add_overflow(*sum_ns, whole, sum_ns) &&
           !__builtin_add_overflow(*sum_ns, take_fraction(at, unit_ns), sum_ns);
}

/* Returns its length in nanoseconds, or 0. */
static int64_t take_unit(const char **at)
{
    static const struct {
        const char *name;
        int64_t ns;
    } units[] = {
        {"ns", 1},
        {"us", 1000},
        {"ms", NS_PER_MS},
        {"s", NS_PER_SECOND},
        {"m", 60 * NS_PER_SECOND},
        {"h", 3600 * NS_PER_SECOND},
        {"d", 86400 * NS_PER_SECOND},
        {"w", 604800 * NS_PER_SECOND},
    };
    for (size_t i = 0; i < ARRAY_COUNT(units); i++)
        if (take_text(at, units[i].name))
            return units[i].ns;
    return 0;
}

bool duration_parse(const char *text, int64_t *duration_ns)
{
    *duration_ns = 0;
    do {
        const char *const number_end = text + strspn(text, "0123456789.");
        const char *next = number_end;
        const int64_t unit_ns = take_unit(&next);
        if (unit_ns == 0 || !take_amount(&text, unit_ns, duration_ns) || text != number_end)
            return false;
        text = next;
    } while (*text);
    return true;
}

/* The C library would take February 30th for a day in March. */
static bool is_on_the_calendar(struct tm civil)
{
    struct tm normal = civil;
    timegm(&normal);
    return normal.tm_mon == civil.tm_mon && normal.tm_mday == civil.tm_mday &&
           normal.tm_hour == civil.tm_hour && normal.tm_min == civil.tm_min;
}

/* What `format` leaves out stays as in `civil`. A fraction may follow seconds, and a zone a time.
 */
static bool parse_civil(const char *text, const char *format, struct tm civil, bool is_utc,
                        int64_t *time_ns)
{
    const char last = format[strlen(format) - 1];
    const bool has_time = last != 'd';
    civil.tm_hour = civil.tm_min = civil.tm_sec = 0;
    if (!(text = strptime(text, format, &civil)) || !is_on_the_calendar(civil))
        return false;
    const int64_t fraction_ns = last == 'S' ? take_fraction(&text, NS_PER_SECOND) : 0;

    struct tm zone = {0};
    const char *const end = *text && has_time ? strptime(text, "%z", &zone) : text;
    if (!end || *end || labs(zone.tm_gmtoff) >= 24L * 3600)
        return false;
    civil.tm_isdst = -1;
    const int64_t seconds = *text || is_utc ? timegm(&civil) - zone.tm_gmtoff : mktime(&civil);
    return !__builtin_mul_overflow(seconds, NS_PER_SECOND, time_ns) &&
           !__builtin_add_overflow(*time_ns, fraction_ns, time_ns);
}

static bool parse_time(const char *text, int64_t now_ns, bool is_utc, int64_t *time_ns)
{
    int64_t age_ns = 0;
    if (strcmp(text, "now") == 0 || duration_parse(text, &age_ns))
        return !__builtin_sub_overflow(now_ns, age_ns, time_ns);
    *time_ns = 0;
    if (take_text(&text, "@"))
        return take_amount(&text, NS_PER_SECOND, time_ns) && !*text;

    static const char *const formats[] = {
        "%Y%m%dT%H%M%S", "%FT%H:%M:%S", "%F %H:%M:%S", "%FT%H:%M", "%F %H:%M",
        "%Y-%m-%d",      "%Y%m%d",      "%H:%M:%S",    "%H:%M",
    };
    struct tm today = {0};
    (is_utc ? gmtime_r : localtime_r)(&(time_t){now_ns / NS_PER_SECOND}, &today);
    for (size_t i = 0; i < ARRAY_COUNT(formats); i++)
        if (parse_civil(text, formats[i], today, is_utc, time_ns))
            return true;
    return false;
}

bool datetime_parse(const char *text, int64_t now_ns, int64_t *time_ns)
{
    return parse_time(text, now_ns, false, time_ns);
}

bool datetime_parse_utc(const char *text, int64_t now_ns, int64_t *time_ns)
{
    return parse_time(text, now_ns, true, time_ns);
}

struct datetime datetime_format(int64_t time_ns)
{
    struct tm civil = {0};
    localtime_r(&(time_t){time_ns / NS_PER_SECOND}, &civil);
    struct datetime datetime;
    strftime(datetime.text, sizeof datetime.text, civil.tm_gmtoff ? "%F %T%z" : "%F %TZ", &civil);
    return datetime;
}

struct datetime datetime_format_ms(int64_t time_ns)
{
    struct tm civil = {0};
    localtime_r(&(time_t){time_ns / NS_PER_SECOND}, &civil);
    struct datetime datetime;
    size_t size = strftime(datetime.text, sizeof datetime.text, "%FT%T", &civil);
    size += (size_t)snprintf(datetime.text + size, sizeof datetime.text - size, ".%03d",
                             (int)(time_ns % NS_PER_SECOND / NS_PER_MS));
    strftime(datetime.text + size, sizeof datetime.text - size, civil.tm_gmtoff ? "%z" : "Z",
             &civil);
    return datetime;
}
