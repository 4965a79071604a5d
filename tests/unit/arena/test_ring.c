#include "arena/ring_header.h"
#include "unit.h"

#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>

enum { CAPACITY = 1 << 13, WRITERS = 3, RECORDS_EACH = 20000, MAX_WORDS = 70 };

static struct ring_record record;

static struct ring_reader new_reader(void)
{
    const size_t size = sizeof(struct ring) + CAPACITY * sizeof(uint64_t);
    struct ring *ring = aligned_alloc(64, size);
    memset(ring, 0, size);
    return (struct ring_reader){.ring = ring, .capacity = CAPACITY};
}

static size_t read_pass(struct ring_reader *reader, bool writers_gone)
{
    size_t count = 0;
    ring_begin_pass(reader, writers_gone);
    while (ring_next(reader, &record))
        count++;
    return count;
}

struct writer {
    struct ring *ring;
    uint8_t number;
};

/* Record n of a writer is n, n + 1, n + 2... with a length that follows from n. */
static void *write_records(void *context)
{
    const struct writer *writer = context;
    for (uint64_t n = 0; n < RECORDS_EACH; n++) {
        uint64_t words[MAX_WORDS];
        for (size_t i = 0; i < MAX_WORDS; i++)
            words[i] = n + i;
        while (!ring_push(writer->ring, CAPACITY, writer->number, words, 1 + n * 7 % MAX_WORDS))
            sched_yield();
    }
    return NULL;
}

static void concurrent_records_arrive_whole_and_in_order(void **state)
{
    (void)state;
    struct ring_reader reader = new_reader();
    struct writer writers[WRITERS];
    pthread_t threads[WRITERS];
    uint64_t next[WRITERS] = {0};
    for (size_t i = 0; i < WRITERS; i++) {
        writers[i] = (struct writer){reader.ring, (uint8_t)i};
        assert_int_equal(pthread_create(&threads[i], NULL, write_records, &writers[i]), 0);
    }
    for (size_t seen = 0; seen < (size_t)WRITERS * RECORDS_EACH; sched_yield()) {
        for (ring_begin_pass(&reader, false); ring_next(&reader, &record); seen++) {
            assert_in_range(record.type, 0, WRITERS - 1);
            const uint64_t n = next[record.type]++;
            assert_int_equal(record.n_words, 1 + n * 7 % MAX_WORDS);
            for (size_t i = 0; i < record.n_words; i++)
                assert_int_equal(record.words[i], n + i);
        }
    }
    for (size_t i = 0; i < WRITERS; i++)
        pthread_join(threads[i], NULL);
    assert_int_equal(reader.broken, 0);
    free(reader.ring);
}

static void a_full_ring_refuses_and_recovers(void **state)
{
    (void)state;
    struct ring_reader reader = new_reader();
    const uint64_t words[9] = {0};
    for (int lap = 0; lap < 3; lap++) {
        size_t accepted = 0;
        while (ring_push(reader.ring, CAPACITY, 1, words, 9))
            accepted++;
        assert_int_equal(accepted, CAPACITY / 10);
        assert_int_equal(read_pass(&reader, false), accepted);
    }
    free(reader.ring);
}

static void a_ring_that_keeps_up_stays_near_its_start(void **state)
{
    (void)state;
    struct ring_reader reader = new_reader();
    const uint64_t words[40] = {0};
    for (int i = 0; i < 1000; i++) {
        assert_true(ring_push(reader.ring, CAPACITY, 1, words, 40));
        assert_in_range(reader.ring->head % CAPACITY, 0, RING_MAX_PAYLOAD_WORDS + 41);
        assert_int_equal(read_pass(&reader, false), 1);
    }
    free(reader.ring);
}

static void records_after_a_killed_writer_survive(void **state)
{
    (void)state;
    for (int wrote_header = 0; wrote_header < 2; wrote_header++) {
        struct ring_reader reader = new_reader();
        const uint64_t word = 42;
        reader.ring->head = 5;
        reader.ring->words[0] = wrote_header ? ring_header(1, 4) : 0;
        assert_true(ring_push(reader.ring, CAPACITY, 2, &word, 1));

        assert_int_equal(read_pass(&reader, false), 0);
        assert_int_equal(read_pass(&reader, true), 1);
        assert_int_equal(record.words[0], 42);
        assert_int_equal(reader.broken, 1);
        free(reader.ring);
    }
}

static void garbage_is_read_within_bounds(void **state)
{
    (void)state;
    uint64_t seed = 7;
    for (int round = 0; round < 200; round++) {
        struct ring_reader reader = new_reader();
        for (size_t i = 0; i < CAPACITY; i++)
            reader.ring->words[i] = random_below(&seed, 8) ? random_next(&seed)
                                                           : RING_MARK << 32 | RING_COMMITTED |
                                                                 random_below(&seed, 4000);
        reader.ring->head = random_next(&seed) >> random_below(&seed, 64);
        size_t words = 0;
        for (ring_begin_pass(&reader, true); ring_next(&reader, &record);) {
            assert_in_range(record.n_words, 0, RING_MAX_PAYLOAD_WORDS);
            words += 1 + record.n_words;
        }
        assert_in_range(words, 0, CAPACITY);
        free(reader.ring);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(concurrent_records_arrive_whole_and_in_order),
        cmocka_unit_test(a_full_ring_refuses_and_recovers),
        cmocka_unit_test(a_ring_that_keeps_up_stays_near_its_start),
        cmocka_unit_test(records_after_a_killed_writer_survive),
        cmocka_unit_test(garbage_is_read_within_bounds),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
