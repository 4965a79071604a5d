#include "probe/memory/poisson.h"
#include "unit.h"

#include <math.h>

static void chance_agrees_with_libm(void **state)
{
    (void)state;
    uint64_t seed = 1;
    for (int i = 0; i < 100000; i++) {
        const double x =
            ldexp((double)(1 + random_below(&seed, 1000000)), -(int)random_below(&seed, 50));
        assert_true(fabs(poisson_chance(x) / -expm1(-x) - 1) < 1e-9);
    }
}

static void distance_agrees_with_libm(void **state)
{
    (void)state;
    uint64_t seed = 2;
    for (int i = 0; i < 100000; i++) {
        const uint64_t random = random_next(&seed) >> random_below(&seed, 64) | 1;
        const uint64_t interval = UINT64_C(1) << random_below(&seed, 31);
        const double exact = -log(ldexp((double)random, -64)) * (double)interval;
        assert_true(fabs((double)poisson_distance(random, interval) - exact) <=
                    1 + 0.0005 * (double)interval);
    }
}

/* The estimate of n blocks has a variance of n (1 - p) / p. Five deviations are allowed. */
static void weights_make_up_for_sampling(void **state)
{
    (void)state;
    enum { BLOCKS = 2000000, INTERVAL = 4096 };
    static const uint64_t sizes[] = {1, 16, 1000, 4096, 20000};
    uint64_t seed = 3;
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
        const double chance = poisson_chance((double)sizes[i] / INTERVAL);
        uint64_t left = poisson_distance(random_next(&seed), INTERVAL);
        double estimate = 0;
        for (int block = 0; block < BLOCKS; block++) {
            estimate += left <= sizes[i] ? 1 / chance : 0;
            left =
                left <= sizes[i] ? poisson_distance(random_next(&seed), INTERVAL) : left - sizes[i];
        }
        assert_true(fabs(estimate - BLOCKS) < 5 * sqrt(BLOCKS * (1 - chance) / chance));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(chance_agrees_with_libm),
        cmocka_unit_test(distance_agrees_with_libm),
        cmocka_unit_test(weights_make_up_for_sampling),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
