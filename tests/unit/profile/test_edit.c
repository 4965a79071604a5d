/* Merging, subtracting, scaling and filtering: their algebra, and how they fail. */
#include "base/vec.h"
#include "folded.h"
#include "program_run.h"
#include "random_profile.h"
#include "unit.h"

#include <math.h>

enum { N_SEEDS = 40 };

static struct wick_profile *subtract(const struct wick_profile *profile,
                                     const struct wick_profile *base, unsigned flags)
{
    struct wick_profile *difference;
    assert_ok(wick_profile_subtract(profile, base, flags, &difference, NULL));
    assert_ok(wick_profile_validate(difference, NULL));
    return difference;
}

/* Frees both. */
static struct wick_profile *merge_two(struct wick_profile *a, struct wick_profile *b)
{
    struct wick_profile *sum;
    assert_ok(wick_profile_merge((const struct wick_profile *[]){a, b}, 2, &sum, NULL));
    wick_profile_free(a);
    wick_profile_free(b);
    return sum;
}

/* Frees both. */
static void assert_cancel(struct wick_profile *a, struct wick_profile *b)
{
    struct wick_profile *const difference = subtract(a, b, 0);
    assert_int_equal(wick_profile_count(difference, WICK_PROFILE_SAMPLES), 0);
    assert_int_equal(wick_profile_count(difference, WICK_PROFILE_LOCATIONS), 0);
    assert_int_equal(wick_profile_count(difference, WICK_PROFILE_FUNCTIONS), 0);
    wick_profile_free(difference);
    wick_profile_free(a);
    wick_profile_free(b);
}

static void merging_in_any_order_gives_one_sum(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < N_SEEDS; seed++) {
        struct wick_profile *const a =
            merge_two(merge_two(program_run(seed), program_run(seed + 1)), program_run(seed + 2));
        struct wick_profile *const b =
            merge_two(program_run(seed + 1), merge_two(program_run(seed + 2), program_run(seed)));
        for (int table = 0; table <= WICK_PROFILE_COMMENTS; table++)
            assert_int_equal(wick_profile_count(a, table), wick_profile_count(b, table));
        for (int field = 0; field <= WICK_PROFILE_PERIOD; field++)
            assert_int_equal(wick_profile_get_number(a, field), wick_profile_get_number(b, field));
        assert_int_equal(wick_profile_count(a, WICK_PROFILE_MAPPINGS), 2);
        assert_in_range(wick_profile_count(a, WICK_PROFILE_LOCATIONS), 20, 30);
        assert_cancel(a, b);
    }
}

static void a_profile_minus_itself_is_empty(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < 400; seed++) {
        struct wick_profile *const profile = random_profile(seed);
        struct wick_profile *const copy = random_profile(seed);
        wick_profile_set_number(copy, WICK_PROFILE_DURATION_NS, 0);
        assert_ok(wick_profile_scale(profile, 0x1p-12, NULL));
        assert_ok(wick_profile_scale(copy, 0x1p-12, NULL));
        assert_ok(wick_profile_compact(copy, NULL));
        assert_cancel(profile, copy);
    }
}

static void doubling_is_merging_with_itself(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < N_SEEDS; seed++) {
        struct wick_profile *const doubled = program_run(seed);
        assert_ok(wick_profile_scale(doubled, 2, NULL));
        assert_cancel(doubled, merge_two(program_run(seed), program_run(seed)));
    }
}

static void scaling_rounds_away_from_zero_and_never_wraps(void **state)
{
    (void)state;
    struct wick_profile *profile = from_folded("n", "count", "a 2\nb -2\nc 1\nd 6\n");
    assert_ok(wick_profile_scale(profile, 0.25, NULL));
    assert_folded(profile, "a 1\nb -1\nd 2\n");
    assert_int_equal(wick_profile_count(profile, WICK_PROFILE_SAMPLES), 3);
    assert_int_equal(wick_profile_scale(profile, NAN, NULL), WICK_ERR_ARGUMENT);
    wick_profile_free(profile);

    profile = from_folded("n", "count", "a 1\nb 9223372036854775807\n");
    assert_int_equal(wick_profile_scale(profile, 2, NULL), WICK_ERR_LIMIT);
    assert_int_equal(wick_profile_scale(profile, 1.5, NULL), WICK_ERR_LIMIT);
    assert_ok(wick_profile_scale(profile, -1, NULL));
    assert_folded(profile, "a -1\nb -9223372036854775807\n");
    wick_profile_free(profile);
}

static void inputs_are_cut_to_common_types_in_the_finest_unit(void **state)
{
    (void)state;
    struct wick_profile *sum =
        merge_two(from_folded("space", "kilobytes", "a 2\n"), from_folded("space", "B", "a 1\n"));
    assert_folded(sum, "a 2049\n");
    wick_profile_free(sum);

    struct wick_profile *const run = program_run(0);
    const int64_t total = usage_of(run, "cpu", "");
    sum = merge_two(run, from_folded("cpu", "milliseconds", "a 3\n"));
    assert_int_equal(wick_profile_count(sum, WICK_PROFILE_SAMPLE_TYPES), 1);
    assert_int_equal(usage_of(sum, "cpu", ""), total + 3000000);
    assert_string_equal(wick_profile_get_text(sum, WICK_PROFILE_PERIOD_UNIT), "nanoseconds");
    wick_profile_free(sum);
}

static void headers_merge(void **state)
{
    (void)state;
    struct wick_profile *const a = from_folded("n", "count", "");
    struct wick_profile *const b = from_folded("n", "count", "");
    wick_profile_set_number(a, WICK_PROFILE_TIME_NS, 7);
    wick_profile_add_comment(a, "both");
    wick_profile_add_comment(b, "second");
    wick_profile_add_comment(b, "both");
    wick_profile_set_text(b, WICK_PROFILE_DROP_FRAMES, "x");
    wick_profile_set_text(b, WICK_PROFILE_DOC_URL, "https://example.com/");
    wick_profile_set_text(b, WICK_PROFILE_DEFAULT_SAMPLE_TYPE, "n");
    struct wick_profile *const sum = merge_two(a, b);
    assert_int_equal(wick_profile_get_number(sum, WICK_PROFILE_TIME_NS), 7);
    assert_string_equal(wick_profile_get_comment(sum, 1), "second");
    assert_null(wick_profile_get_comment(sum, 2));
    assert_string_equal(wick_profile_get_text(sum, WICK_PROFILE_DROP_FRAMES), "");
    assert_string_equal(wick_profile_get_text(sum, WICK_PROFILE_DOC_URL), "https://example.com/");
    assert_string_equal(wick_profile_get_text(sum, WICK_PROFILE_DEFAULT_SAMPLE_TYPE), "n");
    wick_profile_free(sum);
}

/* Frees the profile. */
static void assert_added(struct wick_merger *merger, struct wick_profile *profile, int code,
                         const char *message)
{
    struct wick_error err = {0};
    assert_int_equal(wick_merger_add(merger, profile, &err), code);
    assert_string_equal(err.message, message);
    wick_profile_free(profile);
}

static void an_incompatible_input_is_refused_and_the_merger_goes_on(void **state)
{
    (void)state;
    struct wick_merger *const merger = wick_merger_new();
    assert_added(merger, program_run(0), WICK_OK, "");
    assert_added(merger, from_folded("space", "bytes", "a 1\n"), WICK_ERR_ARGUMENT,
                 "no sample type in common: this profile has space; the others have samples, cpu");
    assert_added(
        merger, from_folded("cpu", "bytes", "a 1\n"), WICK_ERR_ARGUMENT,
        "sample type 'cpu' is in 'bytes' here, and in 'nanoseconds' in the other profiles");
    struct wick_profile *const wall = program_run(1);
    wick_profile_set_text(wall, WICK_PROFILE_PERIOD_TYPE, "wall");
    assert_added(merger, wall, WICK_ERR_ARGUMENT,
                 "the period type is wall/nanoseconds here, and cpu/nanoseconds in the other "
                 "profiles");

    struct wick_profile *sum;
    assert_ok(wick_merger_take(merger, &sum, NULL));
    assert_int_equal(wick_profile_count(sum, WICK_PROFILE_SAMPLE_TYPES), 2);
    assert_cancel(sum, program_run(0));
    assert_int_equal(wick_merger_take(merger, &sum, NULL), WICK_ERR_ARGUMENT);
    wick_merger_free(merger);
}

static void overflow_is_an_error(void **state)
{
    (void)state;
    static const char *const cases[][3] = {
        {"seconds", "seconds", "a sum of 't' values overflows 64 bits"},
        {"seconds", "nanoseconds", "the 't' values overflow 64 bits"},
        {"nanoseconds", "seconds", "the 't' values overflow 64 bits"},
    };
    static const char huge[] = "a 9223372036854775807\n";
    for (size_t i = 0; i < ARRAY_COUNT(cases); i++) {
        struct wick_merger *const merger = wick_merger_new();
        assert_added(merger, from_folded("t", cases[i][0], huge), WICK_OK, "");
        assert_added(merger, from_folded("t", cases[i][1], huge), WICK_ERR_LIMIT, cases[i][2]);
        struct wick_profile *sum;
        assert_int_equal(wick_merger_take(merger, &sum, NULL), WICK_ERR_LIMIT);
        assert_null(sum);
        wick_merger_free(merger);
    }
}

static void a_base_may_be_normalized_to_and_kept_apart(void **state)
{
    (void)state;
    struct wick_profile *const after = from_folded("n", "count", "a 10\nb 30\n");
    struct wick_profile *const before = from_folded("n", "count", "a 1\ngone 3\n");
    static const char *const expected[] = {
        [0] = "a 9\nb 30\ngone -3\n",
        [WICK_SUBTRACT_KEEP_BASE] = "a 10\nb 30\na -1\ngone -3\n",
        [WICK_SUBTRACT_NORMALIZE] = "b 3\ngone -3\n",
    };
    for (unsigned flags = 0; flags < ARRAY_COUNT(expected); flags++) {
        struct wick_profile *const difference = subtract(after, before, flags);
        assert_folded(difference, expected[flags]);
        wick_profile_free(difference);
    }
    wick_profile_free(after);
    wick_profile_free(before);
}

static void selecting_reorders_types_and_names_the_known_ones(void **state)
{
    (void)state;
    struct wick_profile *const profile = program_run(0);
    const int64_t samples = usage_of(profile, "samples", "f1");
    struct wick_error err;
    assert_int_equal(wick_profile_select_sample_types(profile, (const char *[]){"x"}, 1, &err),
                     WICK_ERR_NOT_FOUND);
    assert_string_equal(err.message, "no sample type 'x'; the profile has samples, cpu");
    assert_ok(
        wick_profile_select_sample_types(profile, (const char *[]){"cpu", "samples"}, 2, NULL));
    assert_int_equal(usage_of(profile, NULL, "f1"), samples);
    assert_cancel(profile, program_run(0));
}

static void compacting_keeps_the_strings_given_out_and_building_goes_on(void **state)
{
    (void)state;
    struct wick_profile *const profile =
        from_folded("n", "count", "x 0\nm;a 1\nm;a 2\nb 1\nb -1\n");
    struct wick_function unused;
    assert_true(wick_profile_get_function(profile, 1, &unused));
    assert_ok(wick_profile_compact(profile, NULL));
    assert_string_equal(unused.name, "x");
    assert_folded(profile, "m;a 3\n");
    assert_int_equal(wick_profile_count(profile, WICK_PROFILE_FUNCTIONS), 2);
    assert_in_range(wick_profile_add_frame(profile, "a"), 1, 2);
    wick_profile_free(profile);
}

static void focus_and_ignore_split_a_profile(void **state)
{
    (void)state;
    static const char *const patterns[] = {"f1", "^f[2-4]$", "b\\.c", "libx"};
    for (uint64_t seed = 0; seed < N_SEEDS; seed++) {
        const char *const pattern = patterns[seed % ARRAY_COUNT(patterns)];
        struct wick_profile *const with = program_run(seed), *const without = program_run(seed);
        const struct wick_filter focus = {.size = sizeof focus, .focus = pattern};
        const struct wick_filter ignore = {.size = sizeof ignore, .ignore = pattern};
        assert_ok(wick_profile_filter(with, &focus, NULL, NULL));
        assert_ok(wick_profile_filter(without, &ignore, NULL, NULL));
        assert_true(usage_of(with, NULL, "") > 0 && usage_of(without, NULL, "") > 0);
        assert_cancel(merge_two(with, without), program_run(seed));
    }
}

static void a_filter_tells_what_matched_nothing_and_refuses_nonsense(void **state)
{
    (void)state;
    struct wick_profile *const profile = from_folded("n", "count", "m;a;b 1\na 2\n");
    struct {
        struct wick_filter filter;
        size_t future;
    } newer = {{.size = sizeof newer, .hide = "a"}, 1};
    const struct wick_filter bad[] = {
        {.hide = "a"},
        {.size = sizeof *bad, .hide = "a", .ignore = "("},
        {.size = sizeof *bad, .hide = "a", .labels = (const char *[]){"key"}, .n_labels = 1},
    };
    for (size_t i = 0; i < ARRAY_COUNT(bad); i++)
        assert_int_equal(wick_profile_filter(profile, &bad[i], NULL, NULL), WICK_ERR_ARGUMENT);
    assert_int_equal(wick_profile_filter(profile, &newer.filter, NULL, NULL), WICK_ERR_ARGUMENT);
    assert_folded(profile, "m;a;b 1\na 2\n");

    unsigned unmatched;
    newer.future = 0;
    newer.filter.ignore = "absent";
    assert_ok(wick_profile_filter(profile, &newer.filter, &unmatched, NULL));
    assert_int_equal(unmatched, WICK_FILTER_IGNORE);
    assert_folded(profile, "m;b 1\n");

    const struct wick_filter older = {offsetof(struct wick_filter, ignore), .focus = "b", "m"};
    assert_ok(wick_profile_filter(profile, &older, NULL, NULL));
    assert_folded(profile, "m;b 1\n");
    wick_profile_free(profile);
}

static void applying_drop_frames_shows_what_reports_showed(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < N_SEEDS; seed++) {
        struct wick_profile *const profile = program_run(seed);
        const int64_t whole = usage_of(profile, NULL, "f0");
        wick_profile_set_text(profile, WICK_PROFILE_DROP_FRAMES, "f[1-3]");
        wick_profile_set_text(profile, WICK_PROFILE_KEEP_FRAMES, "f2");
        const int64_t cut = usage_of(profile, NULL, "f0");
        assert_true(cut < whole);
        assert_ok(wick_profile_apply_drop_frames(profile, NULL));
        assert_string_equal(wick_profile_get_text(profile, WICK_PROFILE_DROP_FRAMES), "");
        assert_int_equal(usage_of(profile, NULL, "f0"), cut);
        wick_profile_free(profile);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(merging_in_any_order_gives_one_sum),
        cmocka_unit_test(a_profile_minus_itself_is_empty),
        cmocka_unit_test(doubling_is_merging_with_itself),
        cmocka_unit_test(scaling_rounds_away_from_zero_and_never_wraps),
        cmocka_unit_test(inputs_are_cut_to_common_types_in_the_finest_unit),
        cmocka_unit_test(headers_merge),
        cmocka_unit_test(an_incompatible_input_is_refused_and_the_merger_goes_on),
        cmocka_unit_test(overflow_is_an_error),
        cmocka_unit_test(a_base_may_be_normalized_to_and_kept_apart),
        cmocka_unit_test(selecting_reorders_types_and_names_the_known_ones),
        cmocka_unit_test(compacting_keeps_the_strings_given_out_and_building_goes_on),
        cmocka_unit_test(focus_and_ignore_split_a_profile),
        cmocka_unit_test(a_filter_tells_what_matched_nothing_and_refuses_nonsense),
        cmocka_unit_test(applying_drop_frames_shows_what_reports_showed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
