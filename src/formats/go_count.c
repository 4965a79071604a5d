/* go_count.c: Go's goroutine and threadcreate profiles, and custom ones, with debug=1.
 *
 *     goroutine profile: total 2
 *     2 @ 0x43a1f6 0x4a10b5 0x46c1a1
 *     # labels: {"job":"sync"}
 *     #   0x4a10b4   main.worker+0x34   /src/main.go:21
 */
#include "formats/formats.h"
#include "formats/go_labels.h"
#include "formats/memory_map.h"

#include <inttypes.h>

struct record {
    bool is_open;
    int64_t count;
    struct slice addresses; /* The stack, if no "#" line names a frame. */
};

static bool parse_header(struct slice line, struct slice *type, uint64_t *total)
{
    return take_word(&line, type) && take_literal(&line, "profile: total") &&
           take_decimal(&line, total) && slice_is_empty(line);
}

static bool starts(struct slice line, struct slice below)
{
    (void)below;
    struct slice type;
    uint64_t total;
    return parse_header(line, &type, &total);
}

static void read_comment(struct reading *reading, const struct memory_map *map, struct slice text)
{
    struct named_frame frame = {0};
    if (take_literal(&text, "labels:")) {
        go_labels_read(reading, text);
    } else if (take_literal(&text, "0x") && take_hex(&text, &frame.address)) {
        if (!take_word(&text, &frame.name)) {
            memory_map_push(map, reading, frame.address);
            return;
        }
        cut_offset(&frame.name);
        frame.file = slice_trim(text);
        if (!cut_line_number(&frame.file, &frame.line) && reading_line_is_unfinished(reading))
            reading_fail_expected(reading, "FILE:LINE", text);
        reading_push(reading, reading_add_frame(reading, &frame));
    }
}

static void close_record(struct reading *reading, const struct memory_map *map,
                         const struct record *record)
{
    if (!record->is_open)
        return;
    if (reading->stack.count == 0)
        memory_map_push_callers(map, reading, record->addresses);
    reading_append_sample(reading, &record->count);
}

static void read_go_count(struct reading *reading)
{
    struct slice line, name;
    uint64_t total, count;
    if (!reading_next_line(reading, &line) || !parse_header(line, &name, &total))
        return;
    const char *const type = reading_text(reading, name);
    wick_profile_add_sample_type(reading->profile, type, "count");
    reading_set_period(reading, type, "count", 1);

    struct memory_map map = {0};
    memory_map_read_section(&map, reading);
    struct record record = {0};
    int64_t sum = 0;
    while (reading_next_line(reading, &line)) {
        struct slice rest = line;
        if (record.is_open && take_literal(&rest, "#")) {
            read_comment(reading, &map, rest);
        } else if (take_decimal(&rest, &count) && take_literal(&rest, "@")) {
            close_record(reading, &map, &record);
            record = (struct record){true, reading_value(reading, count), rest};
            sum = reading_sum(reading, sum, record.count);
        } else {
            pass_over_non_record(reading, line, "'COUNT @ ADDRESSES'");
        }
    }
    close_record(reading, &map, &record);
    if ((uint64_t)sum < total)
        reading_fail(reading, WICK_ERR_FORMAT,
                     "cut short: the records add up to %" PRId64 " of the header's %" PRIu64, sum,
                     total);
    memory_map_free(&map);
}

const struct format format_go_count = {.name = "go-count", .starts = starts, .read = read_go_count};
