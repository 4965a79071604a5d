/* contention.c: Google's contentionz text, and Go's block and mutex profiles with debug=1.
 *
 *     --- contention:
 *     cycles/second = 3000000000
 *     CYCLES COUNT @ 0x4005d6 0x400412
 */
#include "base/clock.h"
#include "formats/formats.h"
#include "formats/memory_map.h"

static const char lock_frames[] =
    "(base::)?(RecordLock|SubmitMutex|SubmitSpinLock)ProfileData.*|"
    "((base::)?Mutex::)?(AwaitCommon|Unlock|ReaderUnlock).*|((base::)?MutexLock::)?~MutexLock.*|"
    "(SpinLock::)?(Slow)?Unlock.*|(SpinLockHolder::)?~SpinLockHolder.*";

struct settings {
    int64_t cycles_per_second;
    int64_t period;
    int64_t duration_ms;
    int64_t n_discarded;
};

static bool starts(struct slice line, struct slice below)
{
    (void)below;
    return take_literal(&line, "--- contention") || take_literal(&line, "--- mutex:");
}

static void read_setting(struct reading *reading, struct slice line, struct settings *settings)
{
    struct slice rest = line;
    int64_t *const setting = take_literal(&rest, "cycles/second =") ? &settings->cycles_per_second
                             : take_literal(&rest, "sampling period =")   ? &settings->period
                             : take_literal(&rest, "ms since reset =")    ? &settings->duration_ms
                             : take_literal(&rest, "discarded samples =") ? &settings->n_discarded
                                                                          : NULL;
    uint64_t value;
    if (setting && take_decimal(&rest, &value) && slice_is_empty(rest))
        *setting = reading_value(reading, value);
    else
        reading_fail_expected(
            reading, "cycles/second, sampling period, ms since reset or discarded samples", line);
}

static void append_sample(struct reading *reading, const struct settings *settings, uint64_t cycles,
                          uint64_t count)
{
    const int64_t period = settings->period > 0 ? settings->period : 1;
    int64_t values[] = {reading_product(reading, reading_value(reading, count), period),
                        reading_value(reading, cycles)};
    if (settings->cycles_per_second > 0) {
        const double cycles_per_ns = (double)settings->cycles_per_second / (double)NS_PER_SECOND;
        values[1] = reading_truncate(reading, (double)cycles * (double)period / cycles_per_ns);
    }
    reading_append_sample(reading, values);
}

static void apply_settings(struct reading *reading, const struct settings *settings)
{
    reading_set_period(reading, "contentions", "count", settings->period);
    wick_profile_set_number(reading->profile, WICK_PROFILE_DURATION_NS,
                            reading_product(reading, settings->duration_ms, NS_PER_MS));
    if (settings->cycles_per_second == 0)
        reading_warn(reading, "the profile gives no cycles/second, so its delays are in cycles");
    if (settings->n_discarded > 0)
        reading_warn(reading, "the profiler discarded %lld samples",
                     (long long)settings->n_discarded);
}

static void read_contention(struct reading *reading)
{
    wick_profile_add_sample_type(reading->profile, "contentions", "count");
    wick_profile_add_sample_type(reading->profile, "delay", "nanoseconds");
    wick_profile_set_text(reading->profile, WICK_PROFILE_DROP_FRAMES, lock_frames);
    struct slice line;
    reading_next_line(reading, &line);

    struct memory_map map = {0};
    memory_map_read_section(&map, reading);
    struct settings settings = {.period = 1};
    while (reading_next_line(reading, &line)) {
        struct slice rest = line;
        uint64_t cycles, count;
        if (take_decimal(&rest, &cycles) && take_decimal(&rest, &count) &&
            take_literal(&rest, "@")) {
            memory_map_push_callers(&map, reading, rest);
            append_sample(reading, &settings, cycles, count);
        } else if (reading->profile->samples.count == 0 && *line.at != '#' &&
                   slice_find(line, '=')) {
            read_setting(reading, line, &settings);
        } else {
            pass_over_non_record(reading, line, "'CYCLES COUNT @ ADDRESSES'");
        }
    }
    apply_settings(reading, &settings);
    memory_map_free(&map);
}

const struct format format_contention = {
    .name = "contention", .starts = starts, .read = read_contention};
