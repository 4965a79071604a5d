/* jemalloc.c: jemalloc's heap dump. "t*" counts all threads, and "t0" and the like one each.
 *
 *     heap_v2/524288
 *       t*: 3: 300 [0: 0]
 *     @ 0x4005d6 0x400412
 *       t*: 3: 300 [0: 0]
 */
#include "formats/allocations.h"
#include "formats/formats.h"
#include "formats/memory_map.h"

static bool starts(struct slice line, struct slice below)
{
    (void)below;
    return take_literal(&line, "heap_v2/");
}

/* Reads the "t*" line that must come next. */
static bool read_counts(struct reading *reading, struct allocations *counts)
{
    struct slice line;
    if (!reading_next_line(reading, &line)) {
        reading_fail(reading, WICK_ERR_FORMAT, "cut short: a 't*:' line should follow");
        return false;
    }
    struct slice rest = line;
    if (take_literal(&rest, "t*:") && take_allocations(&rest, counts))
        return true;
    reading_fail_expected(reading, "'t*: N: BYTES [N: BYTES]'", line);
    return false;
}

/* Later versions add "f:" lines, about the age of the sampled objects. */
static bool is_detail(struct slice line)
{
    uint64_t thread;
    return take_literal(&line, "f:") ||
           (take_literal(&line, "t") && take_decimal(&line, &thread) && take_literal(&line, ":"));
}

static void read_jemalloc(struct reading *reading)
{
    struct slice line;
    uint64_t interval;
    struct allocations counts;
    if (!reading_next_line(reading, &line))
        return;
    if (!take_literal(&line, "heap_v2/") || !take_decimal(&line, &interval)) {
        reading_fail_expected(reading, "the sampling rate", line);
        return;
    }
    allocations_set_interval(reading, reading_value(reading, interval));
    if (!read_counts(reading, &counts))
        return;
    allocations_add_types(reading, counts.ever.objects > 0);

    struct memory_map map = {0};
    memory_map_expect_section(&map, reading);
    while (reading_next_line(reading, &line)) {
        if (take_literal(&line, "@")) {
            allocations_push_callers(&map, reading, line);
            if (read_counts(reading, &counts))
                allocations_append_sample(reading, counts);
        } else if (!is_detail(line)) {
            pass_over_non_record(reading, line, "'@ ADDRESSES'");
        }
    }
    memory_map_free(&map);
}

const struct format format_jemalloc = {.name = "jemalloc", .starts = starts, .read = read_jemalloc};
