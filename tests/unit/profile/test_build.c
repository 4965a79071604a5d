/* The builders: what they merge, and how they fail. */
#include "random_profile.h"
#include "unit.h"

#include <stdlib.h>

static struct wick_profile *counting_profile(void)
{
    struct wick_profile *const profile = wick_profile_new();
    wick_profile_add_sample_type(profile, "samples", "count");
    return profile;
}

static void add(struct wick_profile *profile, wick_id leaf, int64_t value,
                const struct wick_label *labels, size_t n_labels)
{
    wick_profile_add_sample(profile, &(struct wick_sample){&leaf, 1, &value, 1, labels, n_labels});
}

static void assert_failed(struct wick_profile *profile, int code, const char *message)
{
    struct wick_error err;
    void *bytes;
    size_t size;
    assert_int_equal(wick_profile_add_frame(profile, "later"), 0);
    assert_int_equal(wick_profile_serialize(profile, WICK_ENCODING_GZIP, &bytes, &size, &err),
                     code);
    assert_null(bytes);
    assert_string_equal(err.message, message);
    wick_profile_free(profile);
}

static struct wick_profile *reparse(const struct wick_profile *profile)
{
    void *bytes;
    size_t size;
    struct wick_profile *parsed;
    assert_int_equal(wick_profile_serialize(profile, WICK_ENCODING_PLAIN, &bytes, &size, NULL), 0);
    assert_int_equal(wick_profile_parse(bytes, size, &parsed, NULL), WICK_OK);
    free(bytes);
    return parsed;
}

static void entries_read_back_and_added_again_keep_their_ids(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < 100; seed++) {
        struct wick_profile *const built = random_profile(seed);
        struct wick_profile *const profile = reparse(built);
        struct wick_mapping mapping;
        struct wick_function function;
        struct wick_location location;
        for (wick_id id = 1; wick_profile_get_mapping(profile, id, &mapping); id++)
            assert_int_equal(wick_profile_add_mapping(profile, &mapping), id);
        for (wick_id id = 1; wick_profile_get_function(profile, id, &function); id++)
            assert_int_equal(wick_profile_add_function(profile, &function), id);
        for (wick_id id = 1; wick_profile_get_location(profile, id, &location); id++)
            assert_int_equal(wick_profile_add_location(profile, &location), id);
        assert_profiles_equal(profile, built);
        wick_profile_free(profile);
        wick_profile_free(built);
    }
}

static void samples_add_up_by_stack_and_labels(void **state)
{
    (void)state;
    struct wick_profile *const profile = counting_profile();
    const wick_id f = wick_profile_add_frame(profile, "f");
    const struct wick_label thread = {.key = "thread", .text = "main"};
    const struct wick_label pid = {.key = "pid", .number = 7};
    add(profile, f, 1, (struct wick_label[]){thread, pid}, 2);
    add(profile, f, 2, (struct wick_label[]){thread, {.key = "pid", .number = 8}}, 2);
    add(profile, f, 4, (struct wick_label[]){thread, {"pid", NULL, 7, "unit"}}, 2);
    add(profile, f, 8, &thread, 1);
    add(profile, wick_profile_add_frame(profile, "g"), 16, &thread, 1);
    add(profile, wick_profile_add_frame(profile, "f"), 32, (struct wick_label[]){pid, thread}, 2);

    const int64_t expected[] = {33, 2, 4, 8, 16};
    struct wick_sample sample;
    for (size_t i = 0; i < 5; i++) {
        assert_true(wick_profile_get_sample(profile, i, &sample));
        assert_int_equal(sample.values[0], expected[i]);
    }
    assert_false(wick_profile_get_sample(profile, 5, &sample));
    wick_profile_free(profile);
}

static void a_sample_read_back_can_be_appended_as_the_arrays_move(void **state)
{
    (void)state;
    struct wick_profile *const profile = counting_profile();
    add(profile, wick_profile_add_frame(profile, "f"), 3, &(struct wick_label){"k", "v", 0, ""}, 1);
    for (size_t i = 0; i < 100; i++) {
        struct wick_sample sample;
        assert_true(wick_profile_get_sample(profile, i, &sample));
        assert_true(sample.locations[0] == 1 && sample.values[0] == 3);
        assert_string_equal(sample.labels[0].text, "v");
        wick_profile_append_sample(profile, &sample);
    }
    wick_profile_free(profile);
}

static void the_first_error_is_kept(void **state)
{
    (void)state;
    add(NULL, 1, 1, NULL, 0);
    assert_failed(NULL, WICK_ERR_MEMORY, "out of memory");

    struct wick_profile *profile = counting_profile();
    add(profile, 3, 1, NULL, 0);
    add(profile, 4, 1, NULL, 0);
    assert_failed(profile, WICK_ERR_FORMAT, "the profile has no location with id 3");

    profile = counting_profile();
    wick_profile_add_location(profile, &(struct wick_location){.mapping = 1});
    assert_failed(profile, WICK_ERR_FORMAT, "the profile has no mapping with id 1");

    profile = counting_profile();
    add(profile, wick_profile_add_frame(profile, "f"), INT64_MAX, NULL, 0);
    add(profile, 1, 1, NULL, 0);
    assert_failed(profile, WICK_ERR_LIMIT, "a sum of 'samples' values overflows 64 bits");

    profile = counting_profile();
    add(profile, wick_profile_add_frame(profile, "f"), 1, NULL, 0);
    wick_profile_add_sample_type(profile, "cpu", "nanoseconds");
    assert_failed(profile, WICK_ERR_ARGUMENT, "sample type 'cpu' was added after the first sample");
}

static void sample_types_are_found_by_name_or_default(void **state)
{
    (void)state;
    struct wick_profile *const profile = counting_profile();
    wick_profile_add_sample_type(profile, "cpu", "nanoseconds");
    struct wick_error err;
    size_t index;
    assert_int_equal(wick_profile_find_sample_type(profile, NULL, &index, &err), WICK_OK);
    assert_int_equal(index, 1);
    wick_profile_set_text(profile, WICK_PROFILE_DEFAULT_SAMPLE_TYPE, "samples");
    assert_int_equal(wick_profile_find_sample_type(profile, NULL, &index, &err), WICK_OK);
    assert_int_equal(index, 0);
    assert_int_equal(wick_profile_find_sample_type(profile, "x", &index, &err), WICK_ERR_NOT_FOUND);
    assert_string_equal(err.message, "no sample type 'x'; the profile has samples, cpu");
    wick_profile_free(profile);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(entries_read_back_and_added_again_keep_their_ids),
        cmocka_unit_test(samples_add_up_by_stack_and_labels),
        cmocka_unit_test(a_sample_read_back_can_be_appended_as_the_arrays_move),
        cmocka_unit_test(the_first_error_is_kept),
        cmocka_unit_test(sample_types_are_found_by_name_or_default),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
