#include "agent/record/threshold.h"
#include "agent/record/timetable.h"
#include "unit.h"

#define SECOND NS_PER_SECOND
#define EPOCH (1800000000 * SECOND) /* The wall clock, less the monotonic one. */

static const struct schedule_plan continuous = {.every_ns = 10 * SECOND};
static const struct schedule_plan partial = {.every_ns = 10 * SECOND, .for_ns = 2 * SECOND};

static struct slot first_slot(const struct schedule_plan *plan, int64_t now)
{
    return timetable_next(plan, SLOT_NONE, now, EPOCH + now, 0);
}

static void first_window_is_what_is_left_of_the_interval(void **state)
{
    (void)state;
    assert_int_equal(first_slot(&continuous, 13 * SECOND).start_ns, 13 * SECOND);
    assert_int_equal(first_slot(&continuous, 13 * SECOND).end_ns, 20 * SECOND);
    assert_int_equal(first_slot(&continuous, 20 * SECOND - 1).end_ns, 30 * SECOND);
    assert_int_equal(first_slot(&partial, 11 * SECOND).end_ns, 12 * SECOND);
    assert_int_equal(first_slot(&partial, 13 * SECOND).start_ns, 20 * SECOND);
    assert_int_equal(first_slot(&(struct schedule_plan){0}, SECOND).end_ns, INT64_MAX);
}

/* A suspend is a step forward, since the monotonic clock stands still in it. */
static void check_steps(const struct schedule_plan *plan)
{
    const int64_t length = plan->for_ns ?: plan->every_ns;
    uint64_t seed = 1;
    int64_t epoch = EPOCH;
    struct slot last = first_slot(plan, SECOND);
    for (int i = 0; i < 10000; i++) {
        if (i % 4 == 0)
            epoch = (int64_t)random_below(&seed, 2 * EPOCH) - EPOCH / 2;
        const int64_t now = last.end_ns + (int64_t)random_below(&seed, NS_PER_MS);
        const struct slot slot = timetable_next(plan, last, now, epoch + now, random_next(&seed));
        assert_int_equal((slot.boundary_ns + epoch) % plan->every_ns, 0);
        assert_in_range(slot.start_ns - now, 0, plan->for_ns ? 3 * plan->every_ns : 0);
        assert_in_range(slot.end_ns - slot.start_ns, length / 10, length * 3 / 2);
        assert_in_range(slot.end_ns - slot.boundary_ns, length, plan->every_ns);
        if (i % 4 != 0)
            assert_int_equal(slot.boundary_ns - last.boundary_ns, plan->every_ns);
        last = slot;
    }
}

static void clock_steps_neither_stall_nor_repeat_windows(void **state)
{
    (void)state;
    check_steps(&continuous);
    check_steps(&partial);
    check_steps(
        &(struct schedule_plan){.every_ns = 10 * SECOND, .for_ns = SECOND, .has_jitter = true});
}

static void a_stalled_agent_does_not_make_up_for_missed_windows(void **state)
{
    (void)state;
    const int64_t now = 1005 * SECOND;
    const struct slot slot = timetable_next(&partial, first_slot(&partial, 0), now, EPOCH + now, 0);
    assert_int_equal(slot.start_ns, 1010 * SECOND);
}

static void a_level_fires_once_for_a_crossing_and_not_while_it_cools(void **state)
{
    (void)state;
    struct threshold threshold = {.level = 100};
    assert_false(threshold_is_due(&threshold, 99, 1));
    assert_true(threshold_is_due(&threshold, 100, 2));
    threshold_spend(&threshold, 10);
    assert_false(threshold_is_due(&threshold, 95, 11));
    assert_false(threshold_is_due(&threshold, 200, 12));
    assert_false(threshold_is_due(&threshold, 89, 13));
    assert_true(threshold_is_due(&threshold, 101, 14));
    threshold_spend(&threshold, 20);
    assert_false(threshold_is_due(&threshold, 0, 15));
    assert_false(threshold_is_due(&threshold, 101, 19));
    assert_true(threshold_is_due(&threshold, 101, 20));
    assert_false(threshold_is_due(&(struct threshold){0}, 101, 20));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(first_window_is_what_is_left_of_the_interval),
        cmocka_unit_test(clock_steps_neither_stall_nor_repeat_windows),
        cmocka_unit_test(a_stalled_agent_does_not_make_up_for_missed_windows),
        cmocka_unit_test(a_level_fires_once_for_a_crossing_and_not_while_it_cools),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
