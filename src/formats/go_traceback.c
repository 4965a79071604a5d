/* go_traceback.c: Go's goroutine dumps (debug=2, SIGQUIT) and panics. Each goroutine is a sample.
 *
 *     goroutine 18 [chan receive, 5 minutes, locked to thread]:
 *     main.(*Pool).wait(0xc000010000, {0x4b2f00?, 0x3})
 *         /src/pool.go:40 +0x2c
 *     created by main.start in goroutine 1
 *         /src/main.go:30 +0x85
 */
#include "formats/go_traceback.h"

#include "formats/formats.h"
#include "formats/go_labels.h"

/* The parts of a goroutine's text, in order. Frames that come when it has ENDED are nobody's. */
enum part { OUTSIDE, OWN_FRAMES, ENDED, ANCESTORS };

bool go_parse_header(struct slice line, struct go_header *header)
{
    if (!take_literal(&line, "goroutine") || !take_decimal(&line, &header->id) ||
        !slice_ends_with(line, ':'))
        return false;
    line.end--;
    header->labels = (struct slice){slice_find(line, '{') ?: line.end, line.end};
    if (slice_ends_with(line, '}'))
        line = slice_trim((struct slice){line.at, header->labels.at});
    const char *const open = slice_find(line, '[');
    if (!open || !slice_ends_with(line, ']'))
        return false;
    header->status = (struct slice){open + 1, line.end - 1};
    return true;
}

static bool starts(struct slice line, struct slice below)
{
    (void)below;
    return go_parse_header(line, &(struct go_header){0});
}

static void label_text(struct reading *reading, const char *key, struct slice text)
{
    if (!slice_is_empty(text))
        reading_label(reading,
                      (struct wick_label){.key = key, .text = reading_text(reading, text)});
}

static void label_number(struct reading *reading, const char *key, uint64_t number)
{
    reading_label(reading,
                  (struct wick_label){.key = key, .number = reading_value(reading, number)});
}

static void read_header(struct reading *reading, const struct go_header *header)
{
    struct slice status = header->status;
    label_number(reading, "goroutine", header->id);
    if (!slice_is_empty(header->labels))
        go_labels_read(reading, header->labels);
    status.end = slice_search(status, "labels:{") ?: status.end;
    const char *comma = slice_find(status, ',');
    label_text(reading, "state", slice_trim((struct slice){status.at, comma ? comma : status.end}));
    for (; comma; comma = slice_find(status, ',')) {
        status.at = comma + 1;
        uint64_t minutes;
        if (take_decimal(&status, &minutes) && take_literal(&status, "minutes"))
            label_number(reading, "wait_minutes", minutes);
        else if (take_literal(&status, "locked to thread"))
            label_text(reading, "locked_to_thread", slice_of("true"));
    }
}

bool go_parse_place(struct slice line, struct named_frame *frame)
{
    for (struct slice rest = line, word; cut_word(&rest, &word); line = rest)
        if (!slice_starts_with(word, '+') && !slice_search(word, "=0x"))
            break;
    frame->file = line;
    return cut_line_number(&frame->file, &frame->line);
}

/* Takes the next line if it is a frame's place. */
static bool read_place(struct reading *reading, struct named_frame *frame)
{
    struct slice line = slice_first_line(reading->rest);
    return go_parse_place(line, frame) && reading_next_line(reading, &line);
}

bool go_parse_call(struct slice line, struct slice *name)
{
    const char *const open = slice_find_last(line, '(');
    struct slice rest = {line.at, open};
    return open && take_word(&rest, name) && slice_is_empty(rest);
}

/* Returns false if the line is no part of a goroutine's stack. */
static bool read_stack_line(struct reading *reading, struct slice line, enum part *part)
{
    struct named_frame frame = {0};
    if (take_literal(&line, "created by")) {
        if (*part == OWN_FRAMES && take_word(&line, &frame.name))
            label_text(reading, "created_by", frame.name);
        *part = *part == ANCESTORS ? ANCESTORS : ENDED;
        read_place(reading, &frame);
    } else if (take_literal(&line, "[originating from goroutine")) {
        *part = ANCESTORS;
    } else if (take_literal(&line, "non-Go function")) {
        if (*part == OWN_FRAMES)
            reading_push(reading, wick_profile_add_frame(reading->profile, "[non-Go function]"));
    } else if (!go_parse_call(line, &frame.name)) {
        return take_literal(&line, "...") || take_literal(&line, "goroutine running on other");
    } else if (*part == ENDED) {
        return false;
    } else if (read_place(reading, &frame)) {
        if (*part == OWN_FRAMES)
            reading_push(reading, reading_add_frame(reading, &frame));
    } else {
        struct slice below = reading->rest, next;
        slice_next_line(&below, &next);
        if (slice_is_empty(below))
            reading_fail(reading, WICK_ERR_FORMAT, "cut short: this frame has no FILE:LINE");
        return false;
    }
    return true;
}

/* Frames under a header that cannot be read must not join the goroutine above. */
static void pass_over(struct reading *reading, struct slice line, enum part *part)
{
    struct slice rest = line, name;
    if (take_literal(&rest, "goroutine") && (reading_line_is_unfinished(reading) ||
                                             go_parse_call(slice_first_line(reading->rest), &name)))
        reading_fail_expected(reading, "'goroutine ID [STATE]:'", line);
    else if (slice_ends_with(line, ':'))
        *part = ENDED;
    reading_skip_line(reading);
}

/* Keeps the reason for a crash as the profile's comment. */
static void note_panic(struct reading *reading)
{
    for (struct slice text = reading->above, line; slice_next_line(&text, &line);) {
        struct slice rest = line;
        if (take_literal(&rest, "panic:") || take_literal(&rest, "fatal error:")) {
            wick_profile_add_comment(reading->profile, reading_text(reading, line));
            return;
        }
    }
}

static void read_go_traceback(struct reading *reading)
{
    static const int64_t one = 1;
    wick_profile_add_sample_type(reading->profile, "goroutine", "count");
    reading_set_period(reading, "goroutine", "count", 1);
    note_panic(reading);

    enum part part = OUTSIDE;
    for (struct slice line; reading_next_line(reading, &line);) {
        struct go_header header;
        if (go_parse_header(line, &header)) {
            if (part != OUTSIDE)
                reading_append_sample(reading, &one);
            part = OWN_FRAMES;
            read_header(reading, &header);
        } else if (!read_stack_line(reading, line, &part)) {
            pass_over(reading, line, &part);
        }
    }
    reading_append_sample(reading, &one);
}

const struct format format_go_traceback = {
    .name = "go-traceback", .starts = starts, .read = read_go_traceback};
