#include "base/error.h"
#include "base/interner.h"
#include "unit.h"

#include <stdio.h>

static void interner_numbers_strings_by_first_sight(void **state)
{
    (void)state;
    enum { KEYS = 5000 };
    static uint32_t numbers[KEYS]; /* Plus one. */
    struct interner interner = {0};
    uint32_t distinct = 0;
    uint64_t seed = 1;

    for (int i = 0; i < 4 * KEYS; i++) {
        const uint64_t key = random_below(&seed, KEYS);
        char text[600];
        snprintf(text, sizeof text, "%*d", (int)(key % 500), (int)key);
        if (numbers[key] == 0) {
            assert_int_equal(interner_find(&interner, text, strlen(text)), INTERNER_NONE);
            numbers[key] = ++distinct;
        }
        assert_int_equal(interner_add_text(&interner, text), numbers[key] - 1);
        assert_string_equal(interner_text(&interner, numbers[key] - 1), text);
    }
    assert_int_equal(interner_add(&interner, NULL, 0), distinct);
    interner_free(&interner);
}

static void vec_refuses_a_size_that_overflows(void **state)
{
    (void)state;
    VEC(uint64_t) numbers = {0};
    assert_true(vec_push(&numbers, 7));
    assert_false(vec_reserve(&numbers, SIZE_MAX));
    assert_int_equal(numbers.count, 1);
    vec_for_each (number, &numbers)
        assert_int_equal(*number, 7);
    vec_free(&numbers);
}

static void error_prefix_keeps_the_code_and_cause(void **state)
{
    (void)state;
    struct wick_error err;
    assert_int_equal(wick_fail(&err, WICK_ERR_FORMAT, "byte %d", 3), WICK_ERR_FORMAT);
    error_prefix(&err, "%s", "a.pb");
    assert_string_equal(err.message, "a.pb: byte 3");
    assert_int_equal(err.code, WICK_ERR_FORMAT);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(interner_numbers_strings_by_first_sight),
        cmocka_unit_test(vec_refuses_a_size_that_overflows),
        cmocka_unit_test(error_prefix_keeps_the_code_and_cause),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
