#include "unit.h"
#include "upload/instana/tree.h"
#include "upload/sample_types.h"

#include <jansson.h>

static struct wick_profile *new_profile(const char *count, const char *amount, const char *unit)
{
    struct wick_profile *const profile = wick_profile_new();
    wick_profile_add_sample_type(profile, count, "count");
    wick_profile_add_sample_type(profile, amount, unit);
    return profile;
}

static void add(struct wick_profile *profile, const wick_id *stack, size_t depth, int64_t count,
                int64_t amount)
{
    const int64_t values[] = {count, amount};
    wick_profile_add_sample(profile, &(struct wick_sample){stack, depth, values, 2, NULL, 0});
}

static json_t *roots_of(const struct wick_profile *profile, const char *kind, size_t max_size)
{
    struct wick_profile *copy;
    byte_vec out = {0};
    assert_int_equal(sample_types_extract(profile, kind, &copy, NULL), WICK_OK);
    assert_int_equal(instana_tree_write(copy, max_size, &out, NULL), WICK_OK);
    assert_in_range(out.count, 2, max_size);
    json_t *const roots = json_loadb((const char *)out.items, out.count, 0, NULL);
    assert_non_null(roots);
    vec_free(&out);
    wick_profile_free(copy);
    return roots;
}

// NOLINTNEXTLINE(misc-no-recursion)
static int64_t sum(const json_t *sites, const char *key)
{
    int64_t total = 0;
    for (size_t i = 0; i < json_array_size(sites); i++) {
        const json_t *const site = json_array_get(sites, i);
        total += json_integer_value(json_object_get(site, key)) +
                 sum(json_object_get(site, "children"), key);
    }
    return total;
}

static void inlined_calls_and_lines_are_sites_of_their_own(void **state)
{
    (void)state;
    struct wick_profile *const profile = new_profile("samples", "cpu", "microseconds");
    const wick_id outer =
        wick_profile_add_function(profile, &(struct wick_function){"outer", "", "a.c", 0});
    const wick_id inner =
        wick_profile_add_function(profile, &(struct wick_function){"in\xff", "", "a.h", 0});
    const struct wick_line lines[] = {{inner, 3, 0}, {outer, 7, 0}, {outer, 8, 0}};
    const struct wick_location places[] = {
        {0, 0x10, lines + 2, 1, false}, {0, 0x20, lines, 2, false}, {0, 0x30, lines, 2, false}};
    for (size_t i = 0; i < ARRAY_COUNT(places); i++)
        add(profile, &(wick_id){wick_profile_add_location(profile, &places[i])}, 1, 1, 1250);

    json_t *const roots = roots_of(profile, "cpu", 4096);
    char *const text = json_dumps(roots, JSON_COMPACT | JSON_ENSURE_ASCII);
    assert_string_equal(text,
                        "[{\"method_name\":\"outer\",\"file_name\":\"a.c\",\"file_line\":7,"
                        "\"measurement\":0,\"num_samples\":0,\"children\":"
                        "[{\"method_name\":\"in\\uFFFD\",\"file_name\":\"a.h\",\"file_line\":3,"
                        "\"measurement\":2.5,\"num_samples\":2,\"children\":[]}]},"
                        "{\"method_name\":\"outer\",\"file_name\":\"a.c\",\"file_line\":8,"
                        "\"measurement\":1.25,\"num_samples\":1,\"children\":[]}]");
    free(text);
    json_decref(roots);
    wick_profile_free(profile);
}

static void any_limit_is_met_with_totals_kept(void **state)
{
    (void)state;
    static const char *const names[] = {"a", "b", "\"quoted\\\"", "\x01\x02\x03\x04\x05\x06\x07"};
    uint64_t seed = 7;
    for (int round = 0; round < 100; round++) {
        struct wick_profile *const profile = new_profile("inuse_objects", "inuse_space", "bytes");
        int64_t count = 0, amount = 0;
        for (int n = 0; n < 30; n++) {
            wick_id stack[2 * INSTANA_MAX_DEPTH];
            const size_t depth = random_below(&seed, n == 0 ? ARRAY_COUNT(stack) : 6);
            for (size_t i = 0; i < depth; i++)
                stack[i] =
                    wick_profile_add_frame(profile, names[random_below(&seed, ARRAY_COUNT(names))]);
            const int64_t objects = (int64_t)random_below(&seed, UINT64_C(1) << 57);
            const int64_t bytes = (int64_t)random_below(&seed, 4) << 55;
            add(profile, stack, depth, objects, bytes);
            count += objects;
            amount += bytes;
        }
        json_t *const roots = roots_of(profile, "heap", 1024 + random_below(&seed, 40000));
        assert_int_equal(sum(roots, "num_samples"), count);
        assert_int_equal(sum(roots, "measurement"), amount);
        json_decref(roots);
        wick_profile_free(profile);
    }
}

static void time_follows_from_count_and_period(void **state)
{
    (void)state;
    struct wick_profile *const profile = new_profile("samples", "instructions", "count");
    wick_profile_set_text(profile, WICK_PROFILE_PERIOD_UNIT, "milliseconds");
    wick_profile_set_number(profile, WICK_PROFILE_PERIOD, 10);
    add(profile, NULL, 0, 3, 99);
    json_t *const roots = roots_of(profile, "cpu", 4096);
    assert_true(json_real_value(json_object_get(json_array_get(roots, 0), "measurement")) == 30.0);
    assert_int_equal(sum(roots, "num_samples"), 3);
    json_decref(roots);

    wick_profile_set_number(profile, WICK_PROFILE_PERIOD, 1000000000);
    json_t *const counted = roots_of(profile, "cpu", 4096);
    assert_int_equal(sum(counted, "measurement"), 3);
    json_decref(counted);
    wick_profile_free(profile);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(inlined_calls_and_lines_are_sites_of_their_own),
        cmocka_unit_test(any_limit_is_met_with_totals_kept),
        cmocka_unit_test(time_follows_from_count_and_period),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
