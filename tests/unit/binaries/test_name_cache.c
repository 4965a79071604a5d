#include "binaries/name_cache.h"
#include "unit.h"

#include <inttypes.h>
#include <stdio.h>

static void add(struct name_cache *cache, uint64_t address)
{
    char name[64];
    snprintf(name, sizeof name, "function_%" PRIu64, address);
    const struct symbol_frame frames[] = {{"inlined", "", "a.h", 1, 2},
                                          {name, name, "a.c", (uint32_t)address, 4}};
    name_cache_add(cache, (struct name_key){address, 1, false}, frames, ARRAY_COUNT(frames));
}

/* A hit must be what `add` gave. */
static bool holds(struct name_cache *cache, uint64_t address)
{
    char name[64];
    const struct symbol_frame *frames;
    const size_t count = name_cache_find(cache, (struct name_key){address, 1, false}, &frames);
    if (count == 0)
        return false;
    snprintf(name, sizeof name, "function_%" PRIu64, address);
    assert_int_equal(count, 2);
    assert_string_equal(frames[0].file, "a.h");
    assert_string_equal(frames[1].name, name);
    assert_int_equal(frames[1].line, address);
    return true;
}

static void what_stays_in_use_stays_and_the_rest_is_bounded(void **state)
{
    (void)state;
    struct name_cache cache = {0};
    const struct symbol_frame *frames;
    add(&cache, 0);
    assert_int_equal(name_cache_find(&cache, (struct name_key){0, 2, false}, &frames), 0);
    assert_int_equal(name_cache_find(&cache, (struct name_key){0, 1, true}, &frames), 0);

    for (uint64_t address = 1; address < 50000; address++) {
        if (address % 100 == 0) {
            name_cache_trim(&cache);
            assert_true(holds(&cache, 0));
        }
        add(&cache, address);
        assert_true(cache.young.bytes < NAME_CACHE_HALF_BYTES + 1024);
    }
    assert_false(holds(&cache, 1));
    assert_true(holds(&cache, 49900));
    name_cache_free(&cache);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_stays_in_use_stays_and_the_rest_is_bounded)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
