#include "collect/processes.h"
#include "collect/reclaim.h"
#include "named.h"
#include "unit.h"

#include <stdio.h>
#include <unistd.h>

static const struct settings settings = {.cpu_period_ns = 1000};

static void add_named(struct collector *collector, int number)
{
    char text[32];
    snprintf(text, sizeof text, "name %d", number);
    const uint32_t name = collector_name(collector, text, sizeof text);
    const struct tag tag = {.key = name, .number = number};
    const struct frame frame = frame_named(name);
    sink_add(collector->sink, &(struct sample){.kind = &kind_cpu,
                                               .thread_name = name,
                                               .tags = collector_tags(collector, &tag, 1),
                                               .frames = &frame,
                                               .n_frames = 1,
                                               .values = {1, 1}});
}

static void names_last_as_long_as_a_capture_needs_them(void **state)
{
    (void)state;
    struct collector *collector = collector_new(&settings, false);
    struct capture *capture = capture_open(collector, &kind_cpu, CAPTURE_WHOLE_TREE, 0);
    for (int i = 1; i < 100; i++) {
        add_named(collector, i);
        reclaim(collector);
        struct wick_profile *const profile = take_named(capture);
        struct wick_sample sample;
        assert_true(wick_profile_get_sample(profile, 0, &sample));
        size_t n_found = 0;
        for (size_t j = 0; j < sample.n_labels; j++)
            n_found += strncmp(sample.labels[j].key, "name ", 5) == 0 &&
                       strtol(sample.labels[j].key + 5, NULL, 10) == i;
        assert_int_equal(n_found, 1);
        wick_profile_free(profile);
    }
    assert_in_range(collector->names.entries.count, 1, NAME_UNKNOWN + 3);
    assert_in_range(collector->tag_sets.entries.count, 1, 2);
    capture_close(capture);
    collector_free(collector);
}

static void a_binary_is_closed_once_nothing_refers_to_it(void **state)
{
    (void)state;
    struct collector *collector = collector_new(&settings, false);
    struct binaries *const binaries = &collector->binaries;
    struct capture *capture = capture_open(collector, &kind_cpu, CAPTURE_WHOLE_TREE, 0);
    for (int round = 0; round < 2; round++) {
        struct binary *const binary = binaries_acquire_file(
            binaries, getpid(), getuid(), &(struct mapping){.path = "/proc/self/exe"});
        binaries_keep(binaries, binary);
        sink_add(collector->sink,
                 &(struct sample){.kind = &kind_cpu,
                                  .frames = &(struct frame){1, binary->number, FRAME_NATIVE},
                                  .n_frames = 1,
                                  .values = {1, 1}});
        binaries_release(binaries, binary);
        for (int i = 0; i < 10; i++)
            reclaim(collector);
        assert_int_equal(binaries->n_open, 1);
        capture_reset(capture);
        for (int i = 0; i < 10; i++)
            reclaim(collector);
        assert_int_equal(binaries->n_open, 0);
        assert_int_equal(binaries->copied_bytes, 0);
    }
    assert_int_equal(binaries->all.count, 1);
    capture_close(capture);
    collector_free(collector);
}

static void endless_processes_share_a_row(void **state)
{
    (void)state;
    struct stack_table table = {0};
    const struct frame lost = frame_named(NAME_LOST);
    for (int32_t pid = 1; pid <= STACK_TABLE_ROWS_BY_PID + 10; pid++)
        stack_table_add(
            &table, &(struct sample){.pid = pid, .frames = &lost, .n_frames = 1, .values = {1, 1}});
    assert_int_equal(table.rows.count, STACK_TABLE_ROWS_BY_PID + 1);
    assert_int_equal(table.rows.items[STACK_TABLE_ROWS_BY_PID].values[0], 10);
    stack_table_free(&table);
}

static size_t take_comments(struct capture *capture)
{
    struct wick_profile *const profile = take_named(capture);
    const size_t count = wick_profile_count(profile, WICK_PROFILE_COMMENTS);
    wick_profile_free(profile);
    return count;
}

static void caveats_are_about_their_own_window(void **state)
{
    (void)state;
    struct collector *collector = collector_new(&settings, false);
    struct capture *capture = capture_open(collector, &kind_cpu, CAPTURE_WHOLE_TREE, 0);
    collector->counters[COUNTER_LOST_CPU_PERIODS] = 1;
    collector->counters[COUNTER_UNSAMPLED_THREADS] = 1;
    collector_note_unprobed(collector, EXECUTABLE_STATIC, "static");
    assert_int_equal(take_comments(capture), 3);
    collector->ended_counters[COUNTER_UNSAMPLED_THREADS] = 1;
    assert_int_equal(take_comments(capture), 1);
    assert_int_equal(take_comments(capture), 0);
    collector_note_unprobed(collector, EXECUTABLE_STATIC, "static");
    assert_int_equal(take_comments(capture), 1);
    capture_close(capture);
    collector_free(collector);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(names_last_as_long_as_a_capture_needs_them),
        cmocka_unit_test(a_binary_is_closed_once_nothing_refers_to_it),
        cmocka_unit_test(endless_processes_share_a_row),
        cmocka_unit_test(caveats_are_about_their_own_window),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
