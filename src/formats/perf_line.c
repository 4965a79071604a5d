#include "formats/perf_line.h"

#include "base/clock.h"

/* The kernel allows 15. The rest is for the padding of a column. */
enum { MAX_COMM_BYTES = 64 };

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
    if (!take_decimal(line, &number) || number > INT32_MAX)
        return false;
    *id = (int64_t)number;
    return true;
}

static bool take_thread(struct slice *line, struct perf_header *header)
{
    if (!take_id(line, &header->tid))
        return false;
    if (slice_starts_with(*line, '/')) {
        line->at++;
        header->pid = header->tid;
        if (!take_id(line, &header->tid))
            return false;
    }
    return ends_word(*line);
}

static void take_cpu(struct slice *line)
{
    struct slice rest = *line;
    int64_t cpu;
    if (take_literal(&rest, "[") && take_id(&rest, &cpu) && take_literal(&rest, "]"))
        *line = rest;
}

static void take_time(struct slice *line, int64_t *time_ns)
{
    struct slice rest = *line;
    uint64_t seconds;
    if (!take_decimal(&rest, &seconds) || !take_literal(&rest, ".") ||
        seconds >= INT64_MAX / NS_PER_SECOND)
        return;
    int64_t sum = (int64_t)seconds * NS_PER_SECOND;
    for (int64_t worth = NS_PER_SECOND / 10; rest.at < rest.end && is_digit(*rest.at); worth /= 10)
        sum += (*rest.at++ - '0') * worth;
    if (take_literal(&rest, ":")) {
        *time_ns = sum;
        *line = rest;
    }
}

/* Parses what follows the command's name. */
static bool parse_fields(struct slice line, struct perf_header *header)
{
    if (!take_thread(&line, header))
        return false;
    take_cpu(&line);
    take_time(&line, &header->time_ns);

    struct slice rest = line, event;
    header->has_period = take_decimal(&rest, &header->period);
    if (ends_word(rest) && take_word(&rest, &event) && slice_ends_with(event, ':') &&
        !is_digit(*event.at)) {
        header->event = (struct slice){event.at, event.end - 1};
        header->tail = slice_trim(rest);
        return true;
    }
    /* With no event, a number is the period only if nothing follows it. */
    rest = line;
    header->has_period = take_decimal(&rest, &header->period) && slice_is_empty(rest);
    header->tail = slice_trim(header->has_period ? rest : line);
    return header->time_ns >= 0;
}

/* A command's name may hold blanks and numbers, so each word is tried as its last. */
bool perf_parse_header(struct slice line, struct perf_header *header)
{
    for (struct slice rest = line, word;
         take_word(&rest, &word) && word.end - line.at <= MAX_COMM_BYTES;) {
        *header = (struct perf_header){.comm = {line.at, word.end}, .pid = -1, .time_ns = -1};
        if (parse_fields(rest, header))
            return true;
    }
    return false;
}

bool perf_parse_frame(struct slice line, struct perf_frame *frame)
{
    *frame = (struct perf_frame){0};
    struct slice rest = line;
    if (!take_hex(&rest, &frame->address) || !ends_word(rest))
        return false;
    cut_bracketed(&line, &frame->object);
    frame->symbol = slice_trim((struct slice){rest.at, line.end});
    cut_offset(&frame->symbol);
    return true;
}
