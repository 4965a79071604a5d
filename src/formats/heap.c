/* heap.c: the heap text of gperftools and tcmalloc, and Go's with debug=1.
 *
 *     heap profile: 3: 300 [5: 500] @ heap_v2/524288
 *     3: 300 [5: 500] @ 0x4005d6 0x400412
 */
#include "formats/allocations.h"
#include "formats/formats.h"
#include "formats/memory_map.h"

static bool starts(struct slice line, struct slice below)
{
    (void)below;
    uint64_t objects;
    return take_literal(&line, "heap profile:") && take_decimal(&line, &objects);
}

/* The bytes between samples, by the header's last word. */
static int64_t parse_interval(struct reading *reading, struct slice kind)
{
    struct slice rest = kind;
    uint64_t rate;
    if (take_literal(&rest, "heapprofile") || take_literal(&rest, "growth") ||
        take_literal(&rest, "fragmentation"))
        return 1;
    const bool is_doubled = take_literal(&rest, "heap/");
    if ((is_doubled || take_literal(&rest, "heap_v2/") || take_literal(&rest, "heapz_v2/")) &&
        take_decimal(&rest, &rate))
        return reading_value(reading, rate) / (is_doubled ? 2 : 1);
    if (!slice_equals(slice_trim(kind), slice_of("heap")))
        reading_fail_expected(reading, "heapprofile, heap_v2/RATE or heap/RATE", kind);
    return 1;
}

static void add_types(struct reading *reading, struct allocations totals)
{
    if ((totals.ever.objects != 0 && totals.ever.objects != totals.live.objects) ||
        (totals.ever.bytes != 0 && totals.ever.bytes != totals.live.bytes)) {
        allocations_add_types(reading, true);
    } else {
        wick_profile_add_sample_type(reading->profile, "objects", "count");
        wick_profile_add_sample_type(reading->profile, "space", "bytes");
    }
}

static void read_heap(struct reading *reading)
{
    struct slice line;
    if (!reading_next_line(reading, &line))
        return;
    struct slice rest = line;
    struct allocations totals, counts;
    if (!take_literal(&rest, "heap profile:") || !take_allocations(&rest, &totals) ||
        !take_literal(&rest, "@")) {
        reading_fail_expected(reading, "'heap profile: N: BYTES [N: BYTES] @ KIND'", line);
        return;
    }
    add_types(reading, totals);
    allocations_set_interval(reading, parse_interval(reading, rest));

    struct memory_map map = {0};
    const bool has_map = memory_map_read_section(&map, reading);
    uint64_t live_bytes = 0;
    while (reading_next_line(reading, &line)) {
        rest = line;
        if (take_allocations(&rest, &counts) && take_literal(&rest, "@")) {
            allocations_push_callers(&map, reading, rest);
            allocations_append_sample(reading, counts);
            live_bytes += counts.live.bytes;
        } else {
            pass_over_non_record(reading, line, "'N: BYTES [N: BYTES] @ ADDRESSES'");
        }
    }
    if (!has_map && live_bytes < totals.live.bytes)
        reading_warn(reading, "the records hold less than the header's total, so the profile may "
                              "be cut short");
    memory_map_free(&map);
}

const struct format format_heap = {.name = "gperftools-heap", .starts = starts, .read = read_heap};
