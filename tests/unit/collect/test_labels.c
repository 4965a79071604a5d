

#include "collect/processes.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>

#include <cmocka.h>

static int open_collector(void **state)
{
    *state = collector_new(&(struct settings){.wall_period_ns = 1}, false);
    return *state == NULL;
}

static int close_collector(void **state)
{
    collector_free(*state);
    return 0;
}

/* Adds the set of `a` and `b`, and checks what the table makes of it. */
static void add(struct collector *collector, struct label_table *table, int a, int b,
                const char *expected)
{
    char text[64];
    const int size = snprintf(text, sizeof text, "a%c%d%cb%c%d", 0, a, 0, 0, b) + 1;
    const uint32_t number = label_table_add(table, collector_labels(collector, text, (size_t)size));
    const struct interned set = label_table_get(table, number);
    int length = 0;
    for (struct label_pair pair = {0}; expected && labels_next(set.bytes, set.size, &pair);)
        length +=
            snprintf(text + length, sizeof text - (size_t)length, "%s=%s ", pair.key, pair.value);
    if (expected)
        assert_string_equal(text, expected);
}

static void test_values_are_limited_in_each_window(void **state)
{
    struct label_table table = {0};
    for (int i = 0; i < LABEL_TABLE_MAX_VALUES; i++)
        add(*state, &table, i, 0, NULL);
    assert_int_equal(table.n_folded, 0);
    add(*state, &table, -1, 1, "a=[overflow] b=1 ");
    add(*state, &table, 7, 1, "a=7 b=1 ");
    assert_int_equal(table.n_folded, 1);
    label_table_free(&table);
    add(*state, &table, -1, 1, "a=-1 b=1 ");
    label_table_free(&table);
}

static void test_sets_are_limited(void **state)
{
    struct label_table table = {0};
    for (int i = 0; i < LABEL_TABLE_MAX_SETS; i++)
        add(*state, &table, i / 512, i % 512, NULL);
    add(*state, &table, 511, 0, "wick.labels=[overflow] ");
    add(*state, &table, 3, 4, "a=3 b=4 ");
    assert_int_equal(table.n_folded, 1);
    label_table_free(&table);
}

/* Gives the size of what is kept, from a copy with nothing readable around it. */
static size_t kept_size(struct collector *collector, const char *text, size_t size)
{
    char *const copy = malloc(size + !size);
    assert_non_null(copy);
    const struct label_set *const set = collector_labels(collector, memcpy(copy, text, size), size);
    free(copy);
    return set ? set->size : 0;
}

static void test_only_well_formed_labels_are_kept(void **state)
{
    static const char whole[] = "k\0v\0m\0w";
    for (size_t size = 0; size <= sizeof whole; size++)
        assert_int_equal(kept_size(*state, whole, size), size / 4 * 4);
    static const char bad_seconds[][10] = {"k\0v\0k\0w", "k\0v\0a\0w", "k\0v\0pid\0w",
                                           "k\0v\0m\0\0w"};
    for (size_t i = 0; i < ARRAY_COUNT(bad_seconds); i++)
        assert_int_equal(kept_size(*state, bad_seconds[i], sizeof bad_seconds[i]), 4);

    struct label_text many = {0};
    for (char key[] = "0"; *key < '0' + 2 * LABELS_MAX_COUNT; ++*key)
        assert_true(labels_append(&many, key, "v"));
    assert_int_equal(kept_size(*state, many.bytes, many.size), 4 * LABELS_MAX_COUNT);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_values_are_limited_in_each_window),
        cmocka_unit_test(test_sets_are_limited),
        cmocka_unit_test(test_only_well_formed_labels_are_kept),
    };
    return cmocka_run_group_tests(tests, open_collector, close_collector);
}
