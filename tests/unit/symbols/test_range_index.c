#include "unit.h"

#include "symbols/range_index.h"

enum { N_RANGES = 64, N_ADDRESSES = 300 };

static void search_gives_exactly_the_covering_ranges(void **state)
{
    (void)state;
    for (uint64_t round = 0; round < 200; round++) {
        uint64_t seed = round;
        struct range_index index = {0};
        uint64_t expected[N_ADDRESSES] = {0}; /* A bit for each range. */

        for (uint32_t i = 0; i < N_RANGES; i++) {
            const uint64_t start = random_below(&seed, N_ADDRESSES - 100);
            const uint64_t end = start + random_below(&seed, i % 8 == 0 ? 100 : 6);
            assert_true(range_index_add(&index, start, end, i));
            for (uint64_t address = start; address < end; address++)
                expected[address] |= UINT64_C(1) << i;
        }
        range_index_sort(&index);
        for (uint64_t address = 0; address < N_ADDRESSES; address++) {
            struct range_search search = range_index_search(&index, address);
            uint64_t found = 0;
            uint64_t last_start = address;
            for (const struct range *range; (range = range_index_next(&index, &search));) {
                assert_true(range->start <= last_start);
                last_start = range->start;
                found ^= UINT64_C(1) << range->value;
            }
            assert_int_equal(found, expected[address]);
        }
        range_index_free(&index);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(search_gives_exactly_the_covering_ranges)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
