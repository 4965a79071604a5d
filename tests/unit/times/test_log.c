#include "profile/pprof/gzip.h"
#include "times/log.h"
#include "times/read.h"
#include "unit.h"

#define START_NS INT64_C(1767225600000000000)
#define DURATION_NS INT64_C(100000000000000)

enum { TICK_NS = 1000, N_SAMPLES = 50 };

static struct wick_profile *make_profile(size_t n_samples, const char *run)
{
    struct wick_profile *const profile = wick_profile_new();
    wick_profile_add_sample_type(profile, "samples", "count");
    wick_profile_add_sample_type(profile, "wall", "nanoseconds");
    wick_profile_set_number(profile, WICK_PROFILE_TIME_NS, START_NS);
    wick_profile_set_number(profile, WICK_PROFILE_DURATION_NS, DURATION_NS);
    wick_profile_add_comment(profile, run);
    for (size_t i = 0; i < n_samples; i++)
        wick_profile_append_sample(
            profile, &(struct wick_sample){.values = (int64_t[]){1, 1}, .n_values = 2});
    return profile;
}

/* Each starts later than the last. */
static struct time_event random_event(uint64_t *seed, size_t number)
{
    const int64_t length_ns = (int64_t)(random_below(seed, 2) * random_below(seed, 900)) * TICK_NS;
    return (struct time_event){
        .start_ns = (int64_t)(1000 * number + random_below(seed, 100)) * TICK_NS,
        .length_ns = length_ns,
        .count = 1 + (int64_t)random_below(seed, 3),
        .amount = length_ns ? (int64_t)(1 + random_below(seed, 900)) * TICK_NS
                            : (int64_t)random_below(seed, 1 << 30),
        .sample = (uint32_t)random_below(seed, N_SAMPLES),
        .pid = 100 + (int32_t)random_below(seed, 2),
        .tid = 90 + (int32_t)random_below(seed, 20)};
}

/* Row n is sample N_SAMPLES - 1 - n. */
static byte_vec write_file(size_t n_events)
{
    struct time_log log = {.tick_ns = TICK_NS};
    uint64_t seed = 1;
    for (size_t i = 0; i < n_events; i++) {
        time_log_add(&log, random_event(&seed, i));
        assert_true(log.block_bytes <= TIME_LOG_MAX_BYTES);
    }
    uint32_t samples[N_SAMPLES];
    for (uint32_t row = 0; row < N_SAMPLES; row++)
        samples[row] = N_SAMPLES - 1 - row;
    const struct time_track track = {"wall", &log, samples, N_SAMPLES, N_SAMPLES};
    byte_vec bytes = {0};
    assert_int_equal(time_log_write((struct run_window){0xabc, 7}, &track, 1, &bytes, NULL),
                     WICK_OK);
    time_log_free(&log);
    return bytes;
}

static int read_file(const byte_vec *bytes, const char *kind, struct wick_profile *profile,
                     struct times *times)
{
    bool is_of_window;
    struct wick_error err;
    const int status =
        times_read(bytes->items, bytes->count, kind, profile, times, &is_of_window, &err);
    wick_profile_free(profile);
    return status;
}

static struct wick_profile *own_profile(void)
{
    return make_profile(N_SAMPLES, "Run: 0000000000000abc 7");
}

static void assert_newest_come_back(size_t n_events, bool are_all_kept)
{
    byte_vec bytes = write_file(n_events);
    struct times times = {0};
    assert_int_equal(read_file(&bytes, "wall", own_profile(), &times), WICK_OK);
    assert_true(times.is_known);
    assert_int_equal(times.n_let_go == 0, are_all_kept);
    assert_int_equal(times.events.count + times.n_let_go, n_events);
    uint64_t seed = 1;
    for (size_t i = 0; i < n_events; i++) {
        const struct time_event written = random_event(&seed, i);
        if (i < times.n_let_go) {
            assert_true(START_NS + time_event_end_ns(&written) < times.kept_since_ns);
            continue;
        }
        const struct time_event *const read = &times.events.items[i - times.n_let_go];
        assert_true(read->start_ns == START_NS + written.start_ns &&
                    read->length_ns == written.length_ns && read->count == written.count &&
                    read->amount == written.amount && read->pid == written.pid &&
                    read->tid == written.tid && read->sample == N_SAMPLES - 1 - written.sample);
    }
    vec_free(&times.events);
    vec_free(&bytes);
}

static void events_come_back_across_blocks(void **state)
{
    (void)state;
    assert_newest_come_back(40000, true);
}

static void a_full_log_lets_the_oldest_go(void **state)
{
    (void)state;
    assert_newest_come_back(900000, false);
}

static void another_profile_gets_no_times(void **state)
{
    (void)state;
    byte_vec bytes = write_file(100);
    struct times times = {0};
    read_file(&bytes, "cpu", own_profile(), &times);
    read_file(&bytes, "wall", make_profile(N_SAMPLES - 1, "Run: 0000000000000abc 7"), &times);
    read_file(&bytes, "wall", make_profile(N_SAMPLES, "Run: 0000000000000abc 8"), &times);
    read_file(&bytes, "wall", make_profile(N_SAMPLES, "Run: 0000000000000abd 7"), &times);
    assert_int_equal(times.events.count, 0);
    vec_free(&bytes);
}

static void damage_never_gives_a_wild_event(void **state)
{
    (void)state;
    byte_vec whole = write_file(30), plain = {0};
    assert_int_equal(gzip_inflate(whole.items, whole.count, &plain, NULL), WICK_OK);
    uint64_t seed = 2;
    for (int round = 0; round < 2000; round++) {
        byte_vec damaged = {0}, bytes = {0};
        assert_true(vec_append(&damaged, plain.items, plain.count));
        const size_t at = random_below(&seed, plain.count - 10);
        for (size_t i = round % 2 ? 1 : 1 + random_below(&seed, 9); damaged.items && i-- > 0;)
            damaged.items[at + i] = round % 2 ? (uint8_t)random_next(&seed) : 0xff;
        assert_int_equal(gzip_deflate(damaged.items, damaged.count, &bytes, NULL), WICK_OK);
        struct times times = {0};
        if (read_file(&bytes, "wall", own_profile(), &times) != WICK_OK)
            assert_int_equal(times.events.count, 0);
        vec_for_each (event, &times.events)
            assert_true(event->sample < N_SAMPLES && event->amount >= 0 &&
                        time_event_end_ns(event) >= event->start_ns);
        vec_free(&times.events);
        vec_free(&damaged);
        vec_free(&bytes);
    }
    vec_free(&whole);
    vec_free(&plain);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(events_come_back_across_blocks),
        cmocka_unit_test(a_full_log_lets_the_oldest_go),
        cmocka_unit_test(another_profile_gets_no_times),
        cmocka_unit_test(damage_never_gives_a_wild_event),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
