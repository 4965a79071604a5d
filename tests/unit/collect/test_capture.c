/* Plays the probe's part by hand, so that every total is exact. */
#include "arena/sites.h"
#include "collect/processes.h"
#include "collect/sources/probe/probe.h"
#include "named.h"
#include "unit.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

enum { RING_WORDS = 1 << 12, PERIOD_NS = 1000 };

static const struct settings settings = {.ring_words = RING_WORDS, .cpu_period_ns = PERIOD_NS};

struct fake {
    struct arena *arena;
    struct process *process;
};

static struct process *open_process(struct collector *collector, const struct message *hello)
{
    size_t size;
    struct arena *const arena = probe_map_arena(hello->fds[0], &settings, &size);
    struct process *const process = arena ? process_new(collector, hello->pid, 0, 0, "") : NULL;
    assert_true(!arena || (probe_open(process, hello, arena, size) && processes_add(process)));
    return process;
}

static struct fake attach(struct collector *collector, pid_t pid, int seals)
{
    const size_t size = sites_offset(&settings);
    struct message hello = {.pid = pid, .fds = {memfd_create("arena", MFD_ALLOW_SEALING), -1}};
    assert_int_equal(ftruncate(hello.fds[0], (off_t)size), 0);
    assert_int_equal(fcntl(hello.fds[0], F_ADD_SEALS, seals), 0);
    const struct fake fake = {mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, hello.fds[0], 0),
                              open_process(collector, &hello)};
    message_close_fds(&hello);
    return fake;
}

static void sample(const struct fake *fake, uint32_t periods)
{
    uint64_t words[sizeof(struct cpu_record) / 8 + 1] = {periods};
    words[ARRAY_COUNT(words) - 1] = 0x1000;
    assert_true(
        ring_push(&fake->arena->ring, RING_WORDS, RECORD_CPU_SAMPLE, words, ARRAY_COUNT(words)));
}

static int64_t take_periods(struct capture *capture)
{
    struct wick_profile *profile = take_named(capture);
    struct wick_sample found;
    int64_t periods = 0;
    assert_int_equal(wick_profile_validate(profile, NULL), WICK_OK);
    for (size_t i = 0; wick_profile_get_sample(profile, i, &found); i++) {
        assert_int_equal(found.values[1], found.values[0] * PERIOD_NS);
        periods += found.values[0];
    }
    wick_profile_free(profile);
    return periods;
}

static void captures_are_independent_views(void **state)
{
    (void)state;
    struct collector *collector = collector_new(&settings, false);
    const struct fake self = attach(collector, getpid(), F_SEAL_SHRINK);
    const struct fake other = attach(collector, 0, F_SEAL_SHRINK);

    sample(&self, 1000); /* Before any window. */
    struct capture *all = capture_open(collector, &kind_cpu, CAPTURE_WHOLE_TREE, 0);
    struct capture *one = capture_open(collector, &kind_cpu, getpid(), 0);
    sample(&self, 1);
    sample(&other, 2);
    capture_pause(one);
    sample(&self, 4);
    capture_resume(one);
    assert_int_equal(take_periods(all), 1 + 2 + 4);

    sample(&self, 8);
    self.arena->counters[COUNTER_LOST_CPU_PERIODS] = 16;
    processes_remove(self.process, PROCESS_EXITED);
    assert_int_equal(take_periods(all), 8 + 16);
    assert_int_equal(take_periods(one), 1 + 8 + 16);
    assert_int_equal(take_periods(all), 0);

    capture_close(all);
    capture_close(one);
    processes_remove(other.process, PROCESS_EXITED);
    collector_free(collector);
}

static void prepared_takes_share_their_end_and_lose_nothing(void **state)
{
    (void)state;
    struct collector *collector = collector_new(&settings, false);
    const struct fake fake = attach(collector, getpid(), F_SEAL_SHRINK);
    struct capture *captures[] = {capture_open(collector, &kind_cpu, getpid(), 0), NULL,
                                  capture_open(collector, &kind_cpu, CAPTURE_WHOLE_TREE, 0)};
    sample(&fake, 1);
    captures_prepare_takes(captures, ARRAY_COUNT(captures));
    assert_int_equal(take_periods(captures[0]), 1);
    sample(&fake, 2);
    assert_int_equal(take_periods(captures[2]), 1);
    assert_int_equal(take_periods(captures[2]), 2);
    assert_int_equal(take_periods(captures[0]), 2);

    capture_close(captures[0]);
    capture_close(captures[2]);
    processes_remove(fake.process, PROCESS_EXITED);
    collector_free(collector);
}

static void an_arena_that_could_shrink_is_refused(void **state)
{
    (void)state;
    struct collector *collector = collector_new(&settings, false);
    assert_null(attach(collector, getpid(), 0).process);

    collector_free(collector);
}

static void random_records_give_a_valid_profile(void **state)
{
    (void)state;
    struct collector *collector = collector_new(&settings, false);
    const struct fake fake = attach(collector, getpid(), F_SEAL_SHRINK);
    struct capture *capture = capture_open(collector, &kind_cpu, CAPTURE_WHOLE_TREE, 0);
    uint64_t seed = 3;

    for (int i = 0; i < 2000; i++) {
        uint64_t words[RING_MAX_PAYLOAD_WORDS];
        const size_t count = random_below(&seed, i % 50 ? 20 : ARRAY_COUNT(words));
        for (size_t j = 0; j < count; j++)
            words[j] = random_next(&seed) >> random_below(&seed, 64);
        assert_true(ring_push(&fake.arena->ring, RING_WORDS, (uint8_t)random_below(&seed, 4), words,
                              count));
        processes_drain(collector);
    }
    assert_true(take_periods(capture) > 0);
    capture_close(capture);
    processes_remove(fake.process, PROCESS_EXITED);
    collector_free(collector);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(captures_are_independent_views),
        cmocka_unit_test(prepared_takes_share_their_end_and_lose_nothing),
        cmocka_unit_test(an_arena_that_could_shrink_is_refused),
        cmocka_unit_test(random_records_give_a_valid_profile),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
