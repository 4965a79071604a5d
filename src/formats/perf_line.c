#include "formats/perf_line.h"

#include "base/clock.h"
#include "base/vec.h"

#include <ctype.h>

enum {
    KERNEL_COMM_BYTES = 15,
    MAX_COMM_BYTES = 64, /* A script may have rewritten the names. */
    MAX_ID = 1 << 22,
    /* Columns, each with the blank before it. */
    COMM_WIDTH = 1 + 16,
    PERIOD_WIDTH = 1 + 10,
    ADDRESS_WIDTH = 1 + 16,
    MIN_ADDRESS_DIGITS = 4,
};

/* What perf may print after the frames. */
static const char *const detail_marks[] = {" ABI:", " ilen: ", " insn: ", " IPC: "};

static bool ends_word(struct slice rest)
{
    return slice_is_empty(rest) || is_blank(*rest.at);
}

static bool take_id(struct slice *line, int64_t *id)
{
    uint64_t number;
    *id = -1;
    if (take_literal(line, "-1"))
        return true;
    if (!take_decimal(line, &number) || number > MAX_ID)
        return false;
    *id = (int64_t)number;
    return true;
}

/* Takes a word of hexadecimal digits, and gives the columns up to its end, or 0. */
static size_t take_address(struct slice *line)
{
    struct slice rest = *line;
    uint64_t address;
    if (!take_hex(&rest, &address) || !ends_word(rest))
        return 0;
    const size_t width = (size_t)(rest.at - line->at);
    *line = rest;
    return width;
}

static size_t address_width(struct slice line)
{
    return take_address(&line);
}

/* Each of these takes a field off the line. Where it returns false, the caller undoes it. */

static bool take_thread(struct slice *line, struct perf_header *header)
{
    if (!take_id(line, &header->tid))
        return false;
    if (!slice_starts_with(*line, '/'))
        return true;
    line->at++;
    header->pid = header->tid;
    return take_id(line, &header->tid);
}

static bool take_cpu(struct slice *line, struct perf_header *header)
{
    (void)header;
    int64_t cpu;
    return take_literal(line, "[") && take_id(line, &cpu) && take_literal(line, "]");
}

static bool take_mode(struct slice *line, struct perf_header *header)
{
    (void)header;
    struct slice word;
    if (!take_word(line, &word))
        return false;
    while (!slice_is_empty(word) && strchr("KUHGgMESp", *word.at))
        word.at++;
    return slice_is_empty(word);
}

static bool take_date(struct slice *line, struct perf_header *header)
{
    (void)header;
    uint64_t number;
    for (const char *mark = "-- ::."; *mark; mark++)
        if (!take_decimal(line, &number) || !take_literal(line, (char[]){*mark, '\0'}))
            return false;
    return take_decimal(line, &number);
}

static bool take_time(struct slice *line, struct perf_header *header)
{
    uint64_t seconds;
    if (!take_decimal(line, &seconds) || !take_literal(line, ".") ||
        seconds >= INT64_MAX / NS_PER_SECOND)
        return false;
    header->time_ns = (int64_t)seconds * NS_PER_SECOND;
    for (int64_t worth = NS_PER_SECOND / 10; line->at < line->end && is_digit(*line->at);
         worth /= 10)
        header->time_ns += (*line->at++ - '0') * worth;
    return take_literal(line, ":");
}

static bool take_period(struct slice *line, struct perf_header *header)
{
    return take_decimal(line, &header->period);
}

static bool take_event(struct slice *line, struct perf_header *header)
{
    if (!take_word(line, &header->event) || !slice_ends_with(header->event, ':'))
        return false;
    header->event.end--;
    for (const char *at = header->event.at; at < header->event.end; at++)
        if (isalpha((unsigned char)*at))
            return true;
    return false;
}

/* In the order of `enum perf_field`. */
static bool (*const takers[])(struct slice *line, struct perf_header *header) = {
    take_thread, take_cpu, take_mode, take_date, take_time, take_period, take_event};

/* Whether a number that starts `text` is the thread's id or the period that it would pass for. */
static bool number_fits(enum perf_field field, struct slice text, const struct perf_header *before,
                        struct perf_layout layout)
{
    struct slice rest = text, next;
    size_t width = take_address(&rest);
    if (width == 0)
        return true;
    if (slice_is_empty(before->comm) && before->fields == 0) {
        width++; /* No blank comes before the first column, which may be that of an empty name. */
        width -= width > COMM_WIDTH + 1 ? COMM_WIDTH : 0;
    }
    if (layout.has_columns && field == PERF_THREAD)
        return width < PERIOD_WIDTH;
    if (layout.has_columns)
        return width < ADDRESS_WIDTH && (width >= PERIOD_WIDTH || before->fields & PERF_TIME);
    return field == PERF_THREAD || slice_is_empty(rest) ||
           address_width(rest) > MIN_ADDRESS_DIGITS ||
           (take_word(&rest, &next) && slice_ends_with(next, ':'));
}

/* Reads the fields in `line`, which follows the name that starts at `start`. */
static struct perf_header parse_fields(const char *start, struct slice comm, struct slice line,
                                       struct perf_layout layout)
{
    struct perf_header header = {.comm = comm, .pid = -1, .tid = -1};
    for (size_t i = 0; i < ARRAY_COUNT(takers); i++) {
        const enum perf_field field = 1 << i;
        struct perf_header tried = header;
        struct slice rest = line;
        if (takers[i](&rest, &tried) && ends_word(rest) &&
            ((layout.fields & field) || rest.at - start > KERNEL_COMM_BYTES) &&
            (!(field & (PERF_THREAD | PERF_PERIOD)) || number_fits(field, line, &header, layout))) {
            header = tried;
            header.fields |= field;
            line = rest;
        }
    }
    header.tail = line;
    return header;
}

static bool is_page_size(struct slice word)
{
    uint64_t size;
    return slice_equals(word, slice_of("N/A")) ||
           (take_decimal(&word, &size) && slice_size(word) == 1 && strchr("BKMG", *word.at));
}

/* Takes off the end what follows the frame of a sample that has no call chain. */
static struct slice without_details(struct slice text)
{
    for (size_t i = 0; i < ARRAY_COUNT(detail_marks); i++)
        text.end = slice_search(text, detail_marks[i]) ?: text.end;
    for (struct slice rest = text, word;;) {
        while (rest.end > rest.at && is_blank(rest.end[-1]))
            rest.end--;
        text = rest;
        if (!cut_word(&rest, &word) || slice_is_empty(rest))
            return text;
        rest.at = text.at;
        if (!is_page_size(word) &&
            address_width((struct slice){rest.end, text.end}) != ADDRESS_WIDTH - 1)
            return text;
    }
}

static bool is_whole_frame(struct slice text)
{
    struct perf_frame frame;
    return perf_parse_frame(text, &frame) && !slice_is_empty(frame.object);
}

/* The instruction's address is the last that has a column of its own. Those before it are data's,
 * and the first of them is a column narrower. */
static struct slice find_frame(struct slice tail, bool is_line_start, struct perf_layout layout)
{
    tail = without_details(tail);
    struct slice frame = {tail.end, tail.end};
    bool follows_number = true;
    for (struct slice rest = tail, word;;) {
        const struct slice from_here = rest;
        const size_t width = address_width(rest);
        if (!take_word(&rest, &word))
            break;
        const bool is_first = from_here.at == tail.at && !is_line_start;
        if (width >= (size_t)ADDRESS_WIDTH + is_first &&
            (follows_number || is_whole_frame(from_here)))
            frame = from_here;
        follows_number = width > 0 || slice_ends_with(word, ')') || slice_ends_with(word, ']') ||
                         slice_search(word, "N/A");
    }
    struct slice rest = tail;
    if (slice_is_empty(frame) && !layout.has_columns &&
        (is_whole_frame(tail) ||
         (take_address(&rest) > MIN_ADDRESS_DIGITS && !slice_is_empty(rest))))
        frame = tail;
    return slice_trim(frame);
}

/* Where one starts the line, it is as wide as a name's, and the next column tells them apart. */
static bool is_address_column(struct slice text)
{
    const size_t width = take_address(&text);
    const size_t next = address_width(text);
    return width >= ADDRESS_WIDTH ||
           (width == ADDRESS_WIDTH - 1 &&
            (next == ADDRESS_WIDTH - 1 || next == ADDRESS_WIDTH || take_literal(&text, "|OP")));
}

/* A name may hold blanks and anything else, so each word is tried as its last. The reading with
 * the most fields wins, and of those the one with the longest name. */
struct perf_header perf_parse_header(struct slice line, struct perf_layout layout)
{
    const char *const start = slice_trim(line).at;
    struct perf_header best = parse_fields(start, (struct slice){start, start}, line, layout);
    unsigned possible = best.fields;
    for (struct slice rest = line, word; !is_address_column(rest) && take_word(&rest, &word);) {
        const bool is_long = word.end - start > KERNEL_COMM_BYTES;
        if (word.end - start > MAX_COMM_BYTES ||
            (is_long && best.fields & (PERF_TIME | PERF_EVENT)))
            break;
        const struct perf_header header =
            parse_fields(start, (struct slice){start, word.end}, rest, layout);
        possible |= header.fields;
        if (is_long ? (header.fields & PERF_THREAD) && (header.fields & (PERF_TIME | PERF_EVENT))
                    : __builtin_popcount(header.fields) >= __builtin_popcount(best.fields))
            best = header;
    }
    best.possible_fields = possible;
    best.frame = find_frame(best.tail, best.tail.at == line.at, layout);
    best.tail = slice_trim(best.tail);
    return best;
}

static bool cut_inlined(struct slice *text)
{
    struct slice rest = *text, inside;
    if (!cut_bracketed(&rest, &inside) || !slice_equals(inside, slice_of("inlined")))
        return false;
    *text = rest;
    return true;
}

bool perf_parse_frame(struct slice line, struct perf_frame *frame)
{
    *frame = (struct perf_frame){0};
    struct slice rest = line = slice_trim(line);
    if (!take_hex(&rest, &frame->address) || !ends_word(rest))
        return false;
    frame->is_inlined = cut_inlined(&line);
    if (!frame->is_inlined && cut_bracketed(&line, &frame->object))
        cut_offset(&frame->object);
    frame->symbol = slice_trim((struct slice){rest.at, line.end});
    cut_offset(&frame->symbol);
    return true;
}

bool perf_parse_source(struct slice line, struct perf_source *source)
{
    *source = (struct perf_source){.file = slice_trim(without_details(line))};
    source->is_inlined = cut_inlined(&source->file);
    if (cut_line_number(&source->file, &source->line)) {
        if (is_blank(source->file.end[1])) /* A time, and then a period. */
            return false;
        if (slice_equals(source->file, slice_of("??")))
            source->file.end = source->file.at;
        return true;
    }
    struct slice rest = {slice_find_last(source->file, '['), source->file.end};
    uint64_t address;
    source->file.end = source->file.at;
    return rest.at > source->file.at && !is_blank(rest.at[-1]) && take_literal(&rest, "[") &&
           take_hex(&rest, &address) && take_literal(&rest, "]") && slice_is_empty(rest);
}

bool perf_is_in_chain(struct slice line)
{
    struct slice rest = line;
    const size_t width = take_address(&rest);
    if (slice_starts_with(line, '\t'))
        return width == ADDRESS_WIDTH;
    /* The tab may have become blanks. So has an empty name, but then other columns follow. */
    if (width <= ADDRESS_WIDTH || width >= COMM_WIDTH + ADDRESS_WIDTH ||
        !slice_starts_with(line, ' ') || perf_is_other_record(line))
        return false;
    for (struct slice word; address_width(rest) < ADDRESS_WIDTH;)
        if (!take_word(&rest, &word))
            return true;
    return false;
}

bool perf_is_other_record(struct slice line)
{
    return slice_search(line, "PERF_RECORD_") || slice_search(line, "\tmetric: ");
}

bool perf_is_detail(struct slice line)
{
    struct slice rest = line;
    uint64_t number;
    for (size_t i = 0; i < ARRAY_COUNT(detail_marks); i++)
        if (take_literal(&rest, detail_marks[i]))
            return true;
    const size_t width = address_width(line);
    return (take_literal(&rest, "|") && take_decimal(&rest, &number)) ||
           (width == ADDRESS_WIDTH - 1 && slice_starts_with(line, ' ')) ||
           is_page_size(slice_trim(without_details(line)));
}
