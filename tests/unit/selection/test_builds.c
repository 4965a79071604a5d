/* Which addresses are joined when two builds are compared. */
#include "selection/builds.h"
#include "unit.h"

#include <stdio.h>

static void add_module(struct wick_profile *profile, const char *file, const char *build_id)
{
    char name[64];
    snprintf(name, sizeof name, "%s+0x10", file);
    const struct wick_line line = {
        .function = wick_profile_add_function(profile, &(struct wick_function){.name = name})};
    const wick_id mapping = wick_profile_add_mapping(
        profile, &(struct wick_mapping){.filename = file, .build_id = build_id});
    wick_profile_add_location(
        profile, &(struct wick_location){.mapping = mapping, .lines = &line, .n_lines = 1});
}

static void a_library_that_one_side_lacks_is_no_other_build(void **state)
{
    (void)state;
    struct wick_profile *const profile = wick_profile_new(), *const base = wick_profile_new();
    add_module(profile, "app", "a1");
    add_module(profile, "rebuilt.so", "b2");
    add_module(profile, "added.so", "c1");
    add_module(base, "app", "a1");
    add_module(base, "rebuilt.so", "b1");

    size_t n_joined;
    assert_int_equal(builds_reconcile(profile, base, &n_joined, NULL), WICK_OK);
    assert_int_equal(n_joined, 2);
    const char *const names[] = {"app+0x10", "[rebuilt.so]", "added.so+0x10"};
    for (wick_id id = 1; id <= 3; id++) {
        struct wick_function function;
        assert_true(wick_profile_get_function(profile, id, &function));
        assert_string_equal(function.name, names[id - 1]);
    }
    wick_profile_free(profile);
    wick_profile_free(base);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_library_that_one_side_lacks_is_no_other_build),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
