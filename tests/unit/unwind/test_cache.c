/* Threads fight over a cache that is far too small, and none may ever get another key's rule. */
#include <pthread.h>

#include "unit.h"
#include "unwind/rule.h"

enum { THREADS = 4, LOOKUPS = 1000000, MODULES = 64, OFFSETS = 1024 };

static struct unwind_cache cache;

struct worker {
    pthread_t thread;
    uint64_t seed;
    size_t hits, false_hits;
};

static void *work(void *argument)
{
    struct worker *worker = argument;

    for (size_t i = 0; i < LOOKUPS; i++) {
        uint32_t frame = (uint32_t)random_below(&worker->seed, 2 * MODULES * OFFSETS);
        struct unwind_module module = {.start = random_next(&worker->seed) >> 17,
                                       .id = (uint16_t)(1 + frame / 2 % MODULES * 1024)};
        uint64_t offset = (uint64_t)(frame / 2 / MODULES) << (RULE_KEY_OFFSET_BITS - 10);
        uint64_t key = rule_key(&module, module.start + offset, frame % 2);
        struct rule right = {rule_of_kind(RULE_SP).bits | frame};
        struct rule found = rule_cache_get(&cache, key);

        if (rule_kind(found) == RULE_NONE)
            rule_cache_put(&cache, key, right, worker->seed);
        else if (found.bits == right.bits)
            worker->hits++;
        else
            worker->false_hits++;
    }
    return NULL;
}

static void hits_are_never_false(void **state)
{
    struct worker workers[THREADS];

    (void)state;
    for (size_t i = 0; i < THREADS; i++) {
        workers[i] = (struct worker){.seed = i};
        assert_int_equal(pthread_create(&workers[i].thread, NULL, work, &workers[i]), 0);
    }
    for (size_t i = 0; i < THREADS; i++)
        assert_int_equal(pthread_join(workers[i].thread, NULL), 0);
    for (size_t i = 0; i < THREADS; i++) {
        assert_int_equal(workers[i].false_hits, 0);
        assert_in_range(workers[i].hits, LOOKUPS / 20,
                        LOOKUPS / 2); /* A quarter of the keys fit. */
    }
}

static void what_does_not_fit_is_refused(void **state)
{
    const struct unwind_module module = {.start = 0x1000, .id = UINT16_MAX};
    struct rule rule;

    (void)state;
    assert_true(rule_pack(&rule, RULE_DECODED_FP, (1 << 20) - 8, 2040));
    assert_int_equal(rule_kind(rule), RULE_DECODED_FP);
    assert_int_equal(rule_offset(rule), (1 << 20) - 8);
    assert_int_equal(rule_fp_depth(rule), 2040);
    assert_false(rule_pack(&rule, RULE_SP, 1 << 20, 0));
    assert_false(rule_pack(&rule, RULE_SP, 16, 2048));
    assert_false(rule_pack(&rule, RULE_SP, 12, 0));
    assert_false(rule_pack(&rule, RULE_SP, 0, 0));
    assert_int_equal(rule_key(&module, module.start + (UINT64_C(1) << 31), false), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(hits_are_never_false),
        cmocka_unit_test(what_does_not_fit_is_refused),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
