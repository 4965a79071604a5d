/* Text for people: units, escaping, wrapping and suggestions. */
#include "base/suggest.h"
#include "base/text.h"
#include "base/units.h"
#include "base/utf8.h"
#include "base/vec.h"
#include "unit.h"

static void quantities_read_well(void **state)
{
    (void)state;
    static const struct {
        int64_t value;
        const char *unit;
        const char *text;
    } cases[] = {
        {0, "nanoseconds", "0"},           {999, "nanoseconds", "999ns"},
        {999600, "nanoseconds", "1.00ms"}, {-12340000, "nanoseconds", "-12.3ms"},
        {1250, "millisecond", "1.25s"},    {3480, "s", "3480s"},
        {5400, "seconds", "1.50h"},        {1536, "bytes", "1.50KiB"},
        {INT64_MAX, "bytes", "8192PiB"},   {-123, "count", "-123"},
        {1234567, "", "1,234,567"},        {INT64_MIN, "count", "-9,223,372,036,854,775,808"},
    };
    for (size_t i = 0; i < ARRAY_COUNT(cases); i++)
        assert_string_equal(units_format(cases[i].value, cases[i].unit).text, cases[i].text);
    assert_string_equal(units_percent(1, 3).text, "33.3%");
    assert_string_equal(units_percent(1, 100000).text, "<0.1%");
    assert_string_equal(units_percent(1, 0).text, "-");
}

static void escaping_leaves_only_printable_text(void **state)
{
    (void)state;
    const char *const text = "a\033[1m\n\x7f\xff\xc0\xaf\xc2\x9b\xe2\x80\xa8é漢";
    char *const escaped = text_escape(text);
    assert_string_equal(escaped, "a\\x1b[1m\\x0a\\x7f\\xff\\xc0\\xaf\\u009b\\u2028é漢");
    assert_int_equal(text_width(text), 43);
    assert_int_equal(text_width("e\u0301\u26a1"), 3); /* A combining accent, and an emoji. */
    free(escaped);
}

static void any_bytes_escape_and_repair_to_valid_text(void **state)
{
    (void)state;
    for (uint64_t trial = 0, seed = 1; trial < 20000; trial++) {
        char text[12] = "";
        for (size_t i = random_below(&seed, sizeof text); i-- > 0;)
            text[i] = (char)(1 + random_below(&seed, 255));
        char *const escaped = text_escape(text);
        char *const repaired = utf8_repair(text);
        assert_true(utf8_is_valid(escaped) && utf8_is_valid(repaired));
        assert_int_equal(utf8_is_valid(text), strcmp(text, repaired) == 0);
        assert_int_equal(text_width(escaped), text_width(text));
        for (const char *at = escaped; *at; at++)
            assert_true((unsigned char)*at >= ' ' && *at != '\x7f');
        free(escaped);
        free(repaired);
    }
}

static void lines_break_between_words(void **state)
{
    (void)state;
    char printed[128] = "";
    FILE *const out = fmemopen(printed, sizeof printed, "w");
    text_print_wrapped(out, "one two three unbreakable-word end", 2, 9);
    fclose(out);
    assert_string_equal(printed, "one two\n  three\n  unbreakable-word\n  end\n");
}

static const char *suggest(const char *typed)
{
    static const char *const words[] = {"top", "tree", "run", "profiles"};
    struct suggestion suggestion = {.typed = typed};
    for (size_t i = 0; i < ARRAY_COUNT(words); i++)
        suggestion_consider(&suggestion, words[i]);
    return suggestion.best;
}

static void only_close_words_are_suggested(void **state)
{
    (void)state;
    assert_string_equal(suggest("tpo"), "top");
    assert_string_equal(suggest("RUN"), "run");
    assert_string_equal(suggest("prof"), "profiles");
    assert_null(suggest("python3"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(quantities_read_well),
        cmocka_unit_test(escaping_leaves_only_printable_text),
        cmocka_unit_test(any_bytes_escape_and_repair_to_valid_text),
        cmocka_unit_test(lines_break_between_words),
        cmocka_unit_test(only_close_words_are_suggested),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
