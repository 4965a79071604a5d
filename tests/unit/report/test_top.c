#include "report/top.h"
#include "unit.h"

/* Each letter of `stack` is a function, the leaf first. */
static void add(struct wick_profile *profile, const char *stack, int64_t value)
{
    wick_id frames[16];
    size_t depth = 0;
    for (; stack[depth]; depth++)
        frames[depth] = wick_profile_add_frame(profile, (char[]){stack[depth], '\0'});
    wick_profile_add_sample(profile, &(struct wick_sample){frames, depth, &value, 1, NULL, 0});
}

static struct wick_profile *new_profile(void)
{
    struct wick_profile *const profile = wick_profile_new();
    wick_profile_add_sample_type(profile, "cpu", "milliseconds");
    return profile;
}

enum form { TABLE, SUMMARY };

static void assert_prints(struct wick_profile *profile, enum form form, size_t max_rows,
                          const char *expected)
{
    struct top top = {0};
    assert_int_equal(top_add(&top, profile, NULL, NULL), WICK_OK);
    struct report report = {.profile = profile, .type = {top.type, top.unit}, .total = top.total};
    assert_int_equal(sums_take(&report.sums, profile, 0, NULL), WICK_OK);

    char printed[1024] = "";
    FILE *const out = fmemopen(printed, sizeof printed, "w");
    if (form == TABLE)
        assert_int_equal(top_print_table(&top, &report, max_rows, out, NULL), WICK_OK);
    else
        top_print_summary(&top, max_rows, out);
    fclose(out);
    wick_profile_free(profile);
    assert_string_equal(printed, expected);
    top_free(&top);
}

static struct wick_profile *example(void)
{
    struct wick_profile *const profile = new_profile();
    wick_profile_set_number(profile, WICK_PROFILE_DURATION_NS, 4000000000);
    wick_profile_add_comment(profile, "3 samples were lost");
    add(profile, "ffm", 1500);
    add(profile, "gfm", 300);
    add(profile, "hm", 200);
    return profile;
}

static void the_table_has_a_heading_the_rest_and_the_comments(void **state)
{
    (void)state;
    assert_prints(example(), TABLE, 2,
                  "cpu: 2.00s over 4.00s (0.50 cores)\n"
                  "\n"
                  "  flat%   flat   cum%    cum  function\n"
                  "  75.0%  1.50s  90.0%  1.80s  f\n"
                  "  15.0%  300ms  15.0%  300ms  g\n"
                  "  10.0%  in 2 more (-n 0 shows all)\n"
                  "\n"
                  "note: 3 samples were lost\n");
}

static void the_summary_has_only_functions_with_their_own_cost(void **state)
{
    (void)state;
    assert_prints(example(), SUMMARY, 5,
                  "  75.0%  1.50s  f\n"
                  "  15.0%  300ms  g\n"
                  "  10.0%  200ms  h\n");
    assert_prints(new_profile(), SUMMARY, 5, "");
}

static void dropped_frames_go_to_their_caller_except_at_the_root(void **state)
{
    (void)state;
    struct wick_profile *const profile = new_profile();
    wick_profile_set_text(profile, WICK_PROFILE_DROP_FRAMES, "[dk]");
    wick_profile_set_text(profile, WICK_PROFILE_KEEP_FRAMES, "k");
    add(profile, "xdm", 500);
    add(profile, "ykm", 300);
    add(profile, "zdd", 200);
    assert_prints(profile, SUMMARY, 0,
                  "  50.0%  500ms  m\n"
                  "  30.0%  300ms  y\n"
                  "  20.0%  200ms  z\n");
}

static void an_unusable_pattern_is_a_comment(void **state)
{
    (void)state;
    static const char *const patterns[][2] = {{"(", "missing closing parenthesis"},
                                              {"(a|aa)+[bc]", "too costly"}};
    for (size_t i = 0; i < ARRAY_COUNT(patterns); i++) {
        struct wick_profile *const profile = new_profile();
        wick_profile_set_text(profile, WICK_PROFILE_DROP_FRAMES, patterns[i][0]);
        wick_profile_add_frame(profile, "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa");
        add(profile, "f", 1);
        struct top top = {0};
        assert_int_equal(top_add(&top, profile, NULL, NULL), WICK_OK);
        assert_int_equal(top.rows.count, 1);
        assert_int_equal(top.comments.entries.count, 1);
        assert_non_null(strstr(interner_text(&top.comments, 0), patterns[i][1]));
        top_free(&top);
        wick_profile_free(profile);
    }
}

static void a_total_that_overflows_is_refused(void **state)
{
    (void)state;
    static const int64_t values[] = {INT64_MAX, INT64_MIN + 1, INT64_MIN};
    for (size_t i = 0; i < ARRAY_COUNT(values); i++) {
        struct wick_profile *const profile = new_profile();
        add(profile, "f", 1);
        add(profile, "gf", values[i]);
        struct top top = {0};
        assert_int_equal(top_add(&top, profile, NULL, NULL), WICK_ERR_LIMIT);
        top_free(&top);
        wick_profile_free(profile);
    }
}

static void absurd_inlining_is_refused(void **state)
{
    (void)state;
    static struct wick_line lines[WICK_PROFILE_MAX_INLINE_DEPTH];
    static wick_id stack[WICK_PROFILE_MAX_DEPTH];
    struct wick_profile *const profile = new_profile();
    for (size_t i = 0; i < ARRAY_COUNT(lines); i++)
        lines[i].function =
            wick_profile_add_function(profile, &(struct wick_function){.name = "f"});
    const wick_id location = wick_profile_add_location(
        profile, &(struct wick_location){.lines = lines, .n_lines = ARRAY_COUNT(lines)});
    for (size_t i = 0; i < ARRAY_COUNT(stack); i++)
        stack[i] = location;
    for (int64_t value = 1; value <= 5; value++)
        wick_profile_append_sample(
            profile, &(struct wick_sample){stack, ARRAY_COUNT(stack), &value, 1, NULL, 0});

    struct top top = {0};
    struct wick_error err;
    assert_int_equal(top_add(&top, profile, NULL, &err), WICK_ERR_LIMIT);
    assert_string_equal(err.message, "more inlined frames than the limit of 268435456");
    top_free(&top);
    wick_profile_free(profile);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_table_has_a_heading_the_rest_and_the_comments),
        cmocka_unit_test(the_summary_has_only_functions_with_their_own_cost),
        cmocka_unit_test(dropped_frames_go_to_their_caller_except_at_the_root),
        cmocka_unit_test(an_unusable_pattern_is_a_comment),
        cmocka_unit_test(a_total_that_overflows_is_refused),
        cmocka_unit_test(absurd_inlining_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
