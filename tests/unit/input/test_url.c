#include "input/url.h"
#include "unit.h"

static void secrets_are_left_out(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"http://host:6060/heap", "http://host:6060/heap"},
        {"https://user:secret@host/heap", "https://host/heap"},
        {"http://user:se/c@ret@host/heap", "http://host/heap"},
        {"http://user:se?cret@host/heap", "http://..."},
        {"http://host/heap?token=se@cret", "http://..."},
        {"http://host/heap#secret", "http://host/heap"},
        {"http://host/cpu?token=secret&seconds=5&key=secret", "http://host/cpu?seconds=5"},
        {"http://", "http://..."},
    };
    for (size_t i = 0; i < ARRAY_COUNT(cases); i++) {
        char *const safe = url_redact(cases[i][0]);
        assert_string_equal(safe, cases[i][1]);
        free(safe);
    }
}

static void the_time_limit_allows_for_the_seconds_asked(void **state)
{
    (void)state;
    assert_int_equal(url_time_limit_s("http://host/cpu"), 120);
    assert_int_equal(url_time_limit_s("http://host/cpu?a=1&seconds=600"), 720);
    assert_int_equal(url_time_limit_s("http://host/cpu?milliseconds=600&seconds=-5"), 120);
    assert_int_equal(url_time_limit_s("http://host/cpu?seconds=99999999999999999999"), 86520);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(secrets_are_left_out),
        cmocka_unit_test(the_time_limit_allows_for_the_seconds_asked),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
