#include "base/datetime.h"

#include "base/clock.h"
#include "base/vec.h"

#include <ctype.h>

/* Each `take` moves `*at` past what it reads. */

static bool take_text(const char **at, const char *text)
{
    const bool is_there = strncmp(*at, text, strlen(text)) == 0;
    *at += is_there ? strlen(text) : 0;
    return is_there;
}

/* An optional ".DIGITS", as that part of `unit_ns`. */
static int64_t take_fraction(const char **at, int64_t unit_ns)
{
    int64_t part_ns = 0;
    if (**at == '.' && isdigit((unsigned char)(*at)[1]))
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

/* Reads digits and marks by a shape such as "0000-00-00", where a space parts two numbers that
 * have no mark between them. On failure nothing has moved, and `numbers` holds nothing of use. */
static bool take_shape(const char **at, const char *shape, int numbers[static 3])
{
    const char *text = *at;
    memset(numbers, 0, 3 * sizeof *numbers);
    for (; *shape; shape++) {
        if (*shape == '0' && isdigit((unsigned char)*text))
            *numbers = *numbers * 10 + (*text++ - '0');
        else if (*shape == ' ' || (*shape != '0' && *text++ == *shape))
            numbers++;
        else
            return false;
    }
    *at = text;
    return true;
}

static bool take_date(const char **at, struct tm *civil)
{
    int date[3];
    if (!take_shape(at, "0000-00-00", date) && !take_shape(at, "0000 00 00", date))
        return false;
    *civil = (struct tm){.tm_year = date[0] - 1900, .tm_mon = date[1] - 1, .tm_mday = date[2]};
    return true;
}

static bool take_time(const char **at, struct tm *civil, int64_t *fraction_ns)
{
    int time[3];
    if (take_shape(at, "00:00:00", time) || take_shape(at, "00 00 00", time))
        *fraction_ns = take_fraction(at, NS_PER_SECOND);
    else if (!take_shape(at, "00:00", time) && !take_shape(at, "0:00", time))
        return false;
    civil->tm_hour = time[0];
    civil->tm_min = time[1];
    civil->tm_sec = time[2];
    return true;
}

static bool parse_zone(const char *text, int64_t *offset_s)
{
    int zone[3];
    const int sign = *text == '-' ? -1 : 1;
    *offset_s = 0;
    if (strcmp(text, "Z") == 0)
        return true;
    if ((!take_text(&text, "+") && !take_text(&text, "-")) ||
        (!take_shape(&text, "00:00", zone) && !take_shape(&text, "00 00", zone)))
        return false;
    *offset_s = (int64_t)sign * (zone[0] * 3600 + zone[1] * 60);
    return !*text && zone[0] < 24 && zone[1] < 60;
}

/* The C library would take February 30th for a day in March. */
static bool is_on_the_calendar(struct tm civil)
{
    struct tm normal = civil;
    timegm(&normal);
    return normal.tm_mon == civil.tm_mon && normal.tm_mday == civil.tm_mday &&
           normal.tm_hour == civil.tm_hour && normal.tm_min == civil.tm_min;
}

static bool parse_civil(const char *text, int64_t now_ns, int64_t *time_ns)
{
    struct tm civil = {0};
    localtime_r(&(time_t){now_ns / NS_PER_SECOND}, &civil);
    int64_t fraction_ns = 0;
    const bool has_time =
        !take_date(&text, &civil) || take_text(&text, "T") || take_text(&text, " ");
    if ((has_time && !take_time(&text, &civil, &fraction_ns)) || !is_on_the_calendar(civil))
        return false;

    int64_t offset_s = 0;
    if (*text && !parse_zone(text, &offset_s))
        return false;
    civil.tm_isdst = -1;
    const int64_t seconds = *text ? timegm(&civil) - offset_s : mktime(&civil);
    return !__builtin_mul_overflow(seconds, NS_PER_SECOND, time_ns) &&
           !__builtin_add_overflow(*time_ns, fraction_ns, time_ns);
}

bool moment_parse(const char *text, int64_t now_ns, int64_t *time_ns)
{
    int64_t age_ns = 0;
    if (strcmp(text, "now") == 0 || duration_parse(text, &age_ns))
        return !__builtin_sub_overflow(now_ns, age_ns, time_ns);
    *time_ns = 0;
    if (take_text(&text, "@"))
        return take_amount(&text, NS_PER_SECOND, time_ns) && !*text;
    return parse_civil(text, now_ns, time_ns);
}

struct moment moment_format(int64_t time_ns)
{
    struct tm civil = {0};
    localtime_r(&(time_t){time_ns / NS_PER_SECOND}, &civil);
    struct moment moment;
    strftime(moment.text, sizeof moment.text, civil.tm_gmtoff ? "%F %T%z" : "%F %TZ", &civil);
    return moment;
}
