#include "cli/arguments.h"
#include "unit.h"

static const struct command_option rate = {"rate", 'r', "N", "", "WICK_TEST_RATE"};
static const struct command_option quiet = {"quiet", 'q', NULL, "", "WICK_TEST_QUIET"};
static const struct command_option *const options[] = {&rate, &quiet, NULL};
static const struct command reader = {.name = "reader", .options = options};
static const struct command runner = {
    .name = "runner", .options = options, .stops_at_operand = true};

#define WORDS(...) ((char *[]){__VA_ARGS__, NULL})

static void assert_parses(const struct command *command, char **words, const char *rate_text,
                          bool is_quiet, char *const *operands)
{
    struct arguments arguments;
    assert_int_equal(arguments_parse(&arguments, command, words), 0);
    const char *const given = arguments_text(&arguments, &rate);
    assert_string_equal(given ? given : "none", rate_text);
    assert_int_equal(arguments_flag(&arguments, &quiet), is_quiet);
    size_t count = 0;
    for (; operands[count]; count++)
        assert_string_equal(arguments.operands[count], operands[count]);
    assert_int_equal(arguments.n_operands, count);
    assert_null(arguments.operands[count]);
    arguments_free(&arguments);
}

static void values_come_in_every_usual_form(void **state)
{
    (void)state;
    assert_parses(&reader, WORDS("--rate", "5"), "5", false, WORDS(NULL));
    assert_parses(&reader, WORDS("-r1", "--rate=a=b"), "a=b", false, WORDS(NULL));
    assert_parses(&reader, WORDS("-qr", "-5"), "-5", true, WORDS(NULL));
}

static void options_end_where_the_command_says(void **state)
{
    (void)state;
    assert_parses(&reader, WORDS("a", "-q", "-", "--", "-r5"), "none", true,
                  WORDS("a", "-", "-r5"));
    assert_parses(&runner, WORDS("-r5", "ls", "-q", "--"), "5", false, WORDS("ls", "-q", "--"));
}

static void variables_stand_in_for_missing_options(void **state)
{
    (void)state;
    setenv(rate.variable, "7", 1);
    setenv(quiet.variable, "1", 1);
    assert_parses(&reader, WORDS(NULL), "7", true, WORDS(NULL));
    setenv(quiet.variable, "Off", 1);
    assert_parses(&reader, WORDS("-r5"), "5", false, WORDS(NULL));
    assert_parses(&reader, WORDS("-q"), "7", true, WORDS(NULL));
    unsetenv(rate.variable);
    unsetenv(quiet.variable);
}

static void bad_usage_is_refused(void **state)
{
    (void)state;
    char **const cases[] = {WORDS("--rat=5"),  WORDS("--rate"), WORDS("-r", "--", "ls"),
                            WORDS("--quiet="), WORDS("-qx"),    WORDS("-rate", "5")};
    for (size_t i = 0; i < ARRAY_COUNT(cases); i++) {
        struct arguments arguments;
        assert_int_equal(arguments_parse(&arguments, &runner, cases[i]), EXIT_USAGE);
        arguments_free(&arguments);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(values_come_in_every_usual_form),
        cmocka_unit_test(options_end_where_the_command_says),
        cmocka_unit_test(variables_stand_in_for_missing_options),
        cmocka_unit_test(bad_usage_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
