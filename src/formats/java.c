/* java.c: the heap and contention text of Google's Java agent.
 *
 *     --- heapz 1 ---
 *     format = java
 *     resolution = bytes
 *     AMOUNT COUNT @ 0x3 0x4
 *     0x3 com.example.Shop.pay (Shop.java:12)
 */
#include "formats/java.h"

#include "base/clock.h"
#include "base/units.h"
#include "formats/allocations.h"
#include "formats/formats.h"
#include "formats/memory_map.h"

/* The file does not say. */
enum { HEAP_INTERVAL_BYTES = 512 << 10 };

struct settings {
    bool is_heap;
    int64_t period;
    int64_t unit_ns; /* Of a delay. */
};

void java_read_names(struct reading *reading, struct slice text)
{
    for (struct slice line; reading_is_sound(reading) && slice_next_line(&text, &line);) {
        uint64_t address;
        if (!take_literal(&line, "0x") || !take_hex(&line, &address))
            continue;
        struct named_frame frame = {.name = slice_trim(line)};
        if (cut_bracketed(&frame.name, &frame.file))
            cut_line_number(&frame.file, &frame.line);
        reading_remember(reading, &address, sizeof address, reading_add_frame(reading, &frame));
    }
}

static bool starts_heap(struct slice line, struct slice below)
{
    (void)below;
    return take_literal(&line, "--- heapz 1 ---");
}

/* The native format has the same first line. */
static bool starts_contention(struct slice line, struct slice below)
{
    if (!take_literal(&line, "--- contentionz 1 ---"))
        return false;
    while (slice_next_line(&below, &line) && (slice_is_empty(line) || slice_find(line, '=')))
        if (take_literal(&line, "format = java") || take_literal(&line, "resolution ="))
            return true;
    return false;
}

static bool read_setting(struct reading *reading, struct slice line, struct settings *settings)
{
    uint64_t number;
    if (take_literal(&line, "resolution =")) {
        const char *const unit = reading_text(reading, slice_trim(line));
        settings->unit_ns = units_time_scale(unit);
        return settings->is_heap ? strcmp(unit, "bytes") == 0 : settings->unit_ns != 0;
    }
    if (take_literal(&line, "sampling period =")) {
        settings->period = take_decimal(&line, &number) ? reading_value(reading, number) ?: 1 : 0;
        return !settings->is_heap && settings->period > 0 && slice_is_empty(line);
    }
    if (take_literal(&line, "ms since reset =") && take_decimal(&line, &number))
        wick_profile_set_number(
            reading->profile, WICK_PROFILE_DURATION_NS,
            reading_product(reading, reading_value(reading, number), NS_PER_MS));
    else if (!take_literal(&line, "format = java"))
        return false;
    return slice_is_empty(line);
}

/* Returns how many of the frames have no name. */
static size_t push_frames(struct reading *reading, struct slice list)
{
    size_t n_nameless = 0;
    for (uint64_t address; reading_is_sound(reading) && !slice_is_empty(list);) {
        if (!take_hex(&list, &address)) {
            reading_fail_expected(reading, "an address such as 0x3", list);
        } else {
            n_nameless += reading_recall(reading, &address, sizeof address) == 0;
            memory_map_push(&(struct memory_map){0}, reading, address);
        }
    }
    return n_nameless;
}

static void append_sample(struct reading *reading, const struct settings *settings, uint64_t amount,
                          uint64_t count)
{
    if (settings->is_heap) {
        allocations_append_sample(reading, (struct allocations){.live = {count, amount}});
        return;
    }
    if (settings->unit_ns == 0)
        reading_fail(reading, WICK_ERR_FORMAT,
                     "corrupt: no 'resolution =' line gives the unit of delays");
    const int64_t values[] = {
        reading_product(reading, reading_value(reading, count), settings->period),
        reading_product(reading, reading_value(reading, amount),
                        reading_product(reading, settings->period, settings->unit_ns))};
    reading_append_sample(reading, values);
}

static void read_records(struct reading *reading, struct settings *settings)
{
    struct slice line;
    reading_next_line(reading, &line);
    java_read_names(reading, reading->rest);
    size_t n_nameless = 0;
    while (reading_next_line(reading, &line)) {
        struct slice rest = line;
        uint64_t amount, count;
        if (take_literal(&rest, "0x"))
            continue;
        if (take_decimal(&rest, &amount) && take_decimal(&rest, &count) &&
            take_literal(&rest, "@")) {
            n_nameless += push_frames(reading, rest);
            append_sample(reading, settings, amount, count);
        } else if (reading->profile->samples.count > 0 || *line.at == '#' ||
                   !slice_find(line, '=')) {
            pass_over_non_record(reading, line, "'AMOUNT COUNT @ ADDRESSES'");
        } else if (!read_setting(reading, line, settings)) {
            reading_fail_expected(
                reading, "format = java, a resolution, sampling period or ms since reset", line);
        }
    }
    if (n_nameless > 0)
        reading_warn(reading, "%zu of the addresses have no name, so the profile may be cut short",
                     n_nameless);
}

static void read_heap(struct reading *reading)
{
    allocations_add_types(reading, false);
    reading_set_period(reading, "space", "bytes", HEAP_INTERVAL_BYTES);
    read_records(reading, &(struct settings){.is_heap = true});
}

static void read_contention(struct reading *reading)
{
    struct settings settings = {.period = 1};
    wick_profile_add_sample_type(reading->profile, "contentions", "count");
    wick_profile_add_sample_type(reading->profile, "delay", "nanoseconds");
    read_records(reading, &settings);
    reading_set_period(reading, "contentions", "count", settings.period);
}

const struct format format_java_heap = {
    .name = "java-heap", .starts = starts_heap, .read = read_heap};
const struct format format_java_contention = {
    .name = "java-contention", .starts = starts_contention, .read = read_contention};
