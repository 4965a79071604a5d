#include "sys/machine.h"
#include "sys/residency.h"
#include "unit.h"

#include <math.h>

enum { BUDGET = 512, MIB_PAGES = 256 };

/* In each `period` pages, those from `from` up to `to` are resident. */
struct pattern {
    uint64_t period, from, to;
    uint64_t n_calls;
};

static uint64_t count(void *context, uint64_t address, uint64_t n_pages)
{
    struct pattern *const pattern = context;
    uint64_t resident = 0;
    assert_in_range(n_pages, 1, RESIDENCY_WINDOW_PAGES);
    pattern->n_calls++;
    for (uint64_t page = address / page_bytes(); page < address / page_bytes() + n_pages; page++)
        resident += page % pattern->period >= pattern->from && page % pattern->period < pattern->to;
    return resident;
}

/* The resident pages of equal ranges that lie one after another. */
static double measure(struct pattern pattern, uint64_t n_ranges, uint64_t n_pages)
{
    struct residency residency = {.count = count, .context = &pattern};
    const uint64_t size = n_pages * page_bytes();
    double resident = 0;
    for (uint64_t i = 0; i < n_ranges; i++)
        residency_add(&residency, i * size, (i + 1) * size);
    residency_plan(&residency, BUDGET);
    for (uint64_t i = 0; i < n_ranges; i++)
        resident += (1 - residency_missing(&residency, i * size, (i + 1) * size)) * (double)n_pages;
    assert_true(pattern.n_calls <= 3 * (uint64_t)BUDGET);
    return resident;
}

static void what_fits_the_budget_is_exact(void **state)
{
    (void)state;
    assert_true(fabs(measure((struct pattern){7, 2, 5, 0}, 3, 7001) - 9000 - 1) < 0.01);
    assert_true(measure((struct pattern){1, 0, 0, 0}, 1, 0) == 0);
}

static void a_terabyte_that_is_used_from_one_end_is_exact(void **state)
{
    (void)state;
    const uint64_t all = (uint64_t)MIB_PAGES << 20, used = 77777;
    assert_true(fabs(measure((struct pattern){all, 0, used, 0}, 1, all) - (double)used) < 1);
    assert_true(fabs(measure((struct pattern){all, all - used, all, 0}, 1, all) - (double)used) <
                1);
    assert_true(measure((struct pattern){all, 0, 0, 0}, 1, all) == 0);
}

static void very_many_ranges_add_up(void **state)
{
    (void)state;
    assert_true(measure((struct pattern){16, 0, 16, 0}, 100000, 16) == 1600000);
    assert_true(fabs(measure((struct pattern){16, 0, 4, 0}, 100000, 16) / 400000 - 1) < 0.02);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_fits_the_budget_is_exact),
        cmocka_unit_test(a_terabyte_that_is_used_from_one_end_is_exact),
        cmocka_unit_test(very_many_ranges_add_up),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
