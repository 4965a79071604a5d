#include "times/read.h"

#include "base/clock.h"
#include "base/error.h"
#include "profile/bookkeeping.h"
#include "profile/pprof/gzip.h"
#include "profile/pprof/wire.h"
#include "times/fields.h"

#include <inttypes.h>
#include <sys/param.h>

/* No sum of a few such numbers overflows, and nor does a Unix time with them. */
#define MAX_NUMBER (INT64_C(1) << 59)

struct thread {
    int32_t pid, tid;
    int64_t end; /* Of its last event, in ticks. */
};

struct reading {
    struct wire_reader wire;
    const struct wick_profile *profile;
    struct times *times;
    int64_t tick_ns;
    VEC(uint32_t) samples;      /* By row. */
    VEC(struct thread) threads; /* Of the block in hand. */
};

static void check_memory(struct reading *reading, bool has_room)
{
    if (!has_room)
        wire_fail(&reading->wire, WICK_ERR_MEMORY, "out of memory");
}

/* Gives 0, and fails the reading, for one outside [least, most]. */
static int64_t within(struct reading *reading, int64_t number, int64_t least, int64_t most,
                      const char *what)
{
    if (number >= least && number <= most)
        return number;
    wire_fail(&reading->wire, WICK_ERR_FORMAT, "%s is out of range: %" PRId64, what, number);
    return 0;
}

static int64_t next_plain(struct reading *reading, struct wire_slice *column, int64_t most,
                          const char *what)
{
    return within(reading, (int64_t)wire_read_varint(&reading->wire, column), 0, most, what);
}

static int64_t next_signed(struct reading *reading, struct wire_slice *column)
{
    return within(reading, wire_read_signed(&reading->wire, column), -MAX_NUMBER, MAX_NUMBER,
                  "a difference");
}

static bool has_more(const struct reading *reading, struct wire_slice list)
{
    return list.at < list.end && wire_is_sound(&reading->wire);
}

static void read_threads(struct reading *reading, struct wire_slice list)
{
    reading->threads.count = 0;
    while (has_more(reading, list) && reading->threads.count < TIMES_MAX_EVENTS) {
        const int64_t pid = next_plain(reading, &list, UINT32_MAX, "a pid");
        const struct thread thread = {(int32_t)pid, (int32_t)(pid + next_signed(reading, &list)),
                                      0};
        check_memory(reading, vec_push(&reading->threads, thread));
    }
}

/* An event counts in the window that it ended in, whatever rounding and late clocks made of it. */
static void add_event(struct reading *reading, struct time_event event)
{
    struct times *const times = reading->times;
    const int64_t last_ns = times->window.until_ns - (event.length_ns ?: 1);
    const int64_t first_ns = times->window.since_ns - MAX(event.length_ns - 1, 0);
    event.start_ns = MAX(MIN(times->window.since_ns + event.start_ns, last_ns), first_ns);
    if (times->events.count == TIMES_MAX_EVENTS)
        wire_fail(&reading->wire, WICK_ERR_LIMIT, "more than the limit of %d events",
                  TIMES_MAX_EVENTS);
    else
        check_memory(reading, vec_push(&times->events, event));
}

static void read_block(struct reading *reading, struct wire_slice block)
{
    struct wire_slice columns[TIME_COLUMNS];
    for (size_t i = 0; i < TIME_COLUMNS; i++)
        columns[i] = (struct wire_slice){block.end, block.end};
    for (struct wire_field field; wire_next(&reading->wire, &block, &field);)
        if (field.number <= TIME_COLUMNS)
            columns[field.number - 1] = wire_list(&reading->wire, &field);
    read_threads(reading, columns[COLUMN_THREADS]);

    const int64_t tick_ns = reading->tick_ns, max_ticks = MAX_NUMBER / tick_ns;
    const int64_t n_rows = (int64_t)reading->samples.count;
    for (int64_t next_row = 0, last_amount = 0; has_more(reading, columns[COLUMN_THREAD]);) {
        const int64_t number = next_plain(reading, &columns[COLUMN_THREAD],
                                          (int64_t)reading->threads.count - 1, "a thread");
        const int64_t code = next_plain(reading, &columns[COLUMN_ROW], n_rows, "a row");
        const int64_t row = within(reading, code ? code - 1 : next_row, 0, n_rows - 1, "a row");
        if (!wire_is_sound(&reading->wire))
            return;
        struct thread *const thread = &reading->threads.items[number];
        const int64_t start =
            within(reading, thread->end + next_signed(reading, &columns[COLUMN_START]), -max_ticks,
                   max_ticks, "a time");
        const int64_t length = next_plain(reading, &columns[COLUMN_LENGTH], max_ticks, "a length");
        const int64_t count = next_plain(reading, &columns[COLUMN_COUNT], MAX_NUMBER, "a count");
        const int64_t amount =
            within(reading, (length ?: last_amount) + next_signed(reading, &columns[COLUMN_AMOUNT]),
                   0, length ? max_ticks : MAX_NUMBER, "an amount");
        add_event(reading,
                  (struct time_event){start * tick_ns, length * tick_ns, count,
                                      length ? amount * tick_ns : amount,
                                      reading->samples.items[row], thread->pid, thread->tid});
        thread->end = start + length;
        next_row = MAX(next_row, row + 1);
        last_amount = length ? last_amount : amount;
    }
}

static void read_samples(struct reading *reading, struct wire_slice list)
{
    const int64_t last = (int64_t)reading->profile->samples.count - 1;
    for (int64_t sample = 0; has_more(reading, list);) {
        sample = within(reading, sample + next_signed(reading, &list), 0, last, "a sample");
        check_memory(reading, vec_push(&reading->samples, (uint32_t)sample));
    }
}

/* Leaves the times unknown unless the track is the profile's. */
static void read_track(struct reading *reading, struct wire_slice track, const char *kind)
{
    uint64_t numbers[TRACK_SAMPLES] = {0};
    bool is_of_kind = false;
    struct wire_field field;
    for (struct wire_slice rest = track; wire_next(&reading->wire, &rest, &field);) {
        if (field.number == TRACK_KIND)
            is_of_kind = (size_t)(field.bytes.end - field.bytes.at) == strlen(kind) &&
                         memcmp(field.bytes.at, kind, strlen(kind)) == 0;
        else if (field.number < TRACK_SAMPLES)
            numbers[field.number] = field.value;
    }
    const int64_t start_ns = reading->profile->numbers[WICK_PROFILE_TIME_NS];
    const int64_t duration_ns = reading->profile->numbers[WICK_PROFILE_DURATION_NS];
    if (!is_of_kind || numbers[TRACK_N_SAMPLES] != reading->profile->samples.count ||
        reading->profile->types.count == 0 || start_ns <= 0 || start_ns > INT64_MAX / 2 ||
        duration_ns <= 0 || duration_ns > MAX_NUMBER)
        return;

    reading->tick_ns =
        within(reading, (int64_t)numbers[TRACK_TICK_NS], 1, NS_PER_SECOND, "the tick") ?: 1;
    const int64_t kept_since = within(reading, (int64_t)numbers[TRACK_KEPT_SINCE], 0,
                                      MAX_NUMBER / reading->tick_ns, "a time");
    *reading->times =
        (struct times){.is_known = true,
                       .window = {start_ns, start_ns + duration_ns},
                       .kept_since_ns = start_ns + MIN(kept_since * reading->tick_ns, duration_ns),
                       .n_let_go = MIN(numbers[TRACK_N_LET_GO], (uint64_t)UINT32_MAX)};
    for (struct wire_slice rest = track; wire_next(&reading->wire, &rest, &field);) {
        if (field.number == TRACK_SAMPLES)
            read_samples(reading, wire_list(&reading->wire, &field));
        else if (field.number == TRACK_BLOCK && wire_expect(&reading->wire, &field, WIRE_BYTES))
            read_block(reading, field.bytes);
    }
}

static bool read_file(struct reading *reading, struct wire_slice file, const char *kind)
{
    uint64_t numbers[TIMES_FIELD_TRACK] = {0};
    struct wire_field field;
    for (struct wire_slice rest = file; wire_next(&reading->wire, &rest, &field);)
        if (field.number < TIMES_FIELD_TRACK)
            numbers[field.number] = field.value;
    if (numbers[TIMES_FIELD_VERSION] != TIMES_VERSION) {
        reading->wire.field = file.at;
        wire_fail(&reading->wire, WICK_ERR_FORMAT,
                  "its version is %" PRIu64 ", and this wick reads version %d",
                  numbers[TIMES_FIELD_VERSION], TIMES_VERSION);
    }
    const struct run_window window = profile_run_window(reading->profile);
    if (numbers[TIMES_FIELD_RUN] != window.run || numbers[TIMES_FIELD_WINDOW] != window.number)
        return false;
    while (!reading->times->is_known && wire_next(&reading->wire, &file, &field))
        if (field.number == TIMES_FIELD_TRACK && wire_expect(&reading->wire, &field, WIRE_BYTES))
            read_track(reading, field.bytes, kind);
    return true;
}

int times_read(const void *bytes, size_t size, const char *kind, const struct wick_profile *profile,
               struct times *times, bool *is_of_window, struct wick_error *err)
{
    byte_vec inflated = {0};
    *is_of_window = false;
    int status = size > 0 ? gzip_inflate(bytes, size, &inflated, err) : WICK_OK;
    if (status == WICK_OK && inflated.count == 0)
        status = wick_fail(err, WICK_ERR_FORMAT, "it is empty");
    if (status != WICK_OK) {
        vec_free(&inflated);
        return status;
    }
    struct reading reading = {.wire = {.start = inflated.items, .field = inflated.items},
                              .profile = profile,
                              .times = times};
    *is_of_window = read_file(
        &reading, (struct wire_slice){inflated.items, inflated.items + inflated.count}, kind);
    if (!wire_is_sound(&reading.wire)) {
        status = wick_fail(err, reading.wire.failure.code, "%s", reading.wire.failure.message);
        vec_free(&times->events);
        *times = (struct times){0};
    }
    vec_free(&reading.samples);
    vec_free(&reading.threads);
    vec_free(&inflated);
    return status;
}
