#include "base/clock.h"
#include "base/datetime.h"
#include "base/file_time.h"
#include "base/vec.h"
#include "unit.h"

#define NOON_NS (1798200000 * NS_PER_SECOND) /* 2026-12-25T12:00:00Z, by date(1). */

static int64_t parsed(const char *text)
{
    int64_t time_ns;
    if (!datetime_parse(text, NOON_NS, &time_ns))
        fail_msg("refused '%s'", text);
    return time_ns;
}

static void each_form_is_read(void **state)
{
    (void)state;
    static const struct {
        const char *text;
        int64_t ms_after_noon;
    } cases[] = {
        {"now", 0},
        {"250ms", -250},
        {"1.5m", -90000},
        {"1h30m", -5400000},
        {"2026-12-25", -7 * 3600000},
        {"2026-12-25 07:00", 0},
        {"7:01", 60000},
        {"2026-12-25T12:00:01.5Z", 1500},
        {"2026-12-25T17:30+05:30", 0},
        {"20261225T120000.123Z", 123},
        {"@1798200001.25", 1250},
    };
    for (size_t i = 0; i < ARRAY_COUNT(cases); i++)
        assert_int_equal(parsed(cases[i].text), NOON_NS + cases[i].ms_after_noon * NS_PER_MS);
}

static void nonsense_is_refused(void **state)
{
    (void)state;
    static const char *const texts[] = {
        "",      "10",          "m",           "-5m",         "1.2.3s",     "10mx",
        "@",     "999999999w",  "2026-02-30",  "2026-12-25T", "9999-01-01", "24:00",
        "12:60", "12:00+25:00", "12:00 sharp", "2026-12",
    };
    int64_t time_ns;
    for (size_t i = 0; i < ARRAY_COUNT(texts); i++)
        if (datetime_parse(texts[i], NOON_NS, &time_ns))
            fail_msg("took '%s'", texts[i]);
}

static void what_is_printed_reads_back(void **state)
{
    (void)state;
    uint64_t seed = 1;
    for (int i = 0; i < 2000; i++) {
        const int64_t time_ms = (int64_t)random_below(&seed, 4000000000000);
        assert_int_equal(parsed(file_time_format(time_ms).text), time_ms * NS_PER_MS);
        int64_t time_ns;
        const struct datetime name = file_time_format(time_ms);
        assert_string_equal(file_time_parse(name.text, &time_ns), "");
        assert_int_equal(time_ns, time_ms * NS_PER_MS);
        assert_int_equal(parsed(datetime_format(time_ms * NS_PER_MS).text),
                         time_ms / 1000 * NS_PER_SECOND);
    }
}

int main(void)
{
    setenv("TZ", "EST5EDT,M3.2.0,M11.1.0", 1);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_form_is_read),
        cmocka_unit_test(nonsense_is_refused),
        cmocka_unit_test(what_is_printed_reads_back),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
