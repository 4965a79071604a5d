/* perf_line.h: the lines that `perf script` prints, for any choice of -F.
 *
 * Lines come with their indentation. Where text has kept perf's columns, they settle what the words
 * alone cannot, such as whether a number is a thread's id, a period or an address. */
#ifndef WICK_FORMATS_PERF_LINE_H
#define WICK_FORMATS_PERF_LINE_H

#include "formats/slice.h"

/* A header is "[COMM] [[PID/]TID] [[CPU]] [MODE] [DATE] [TIME:] [PERIOD] [EVENT:] [TAIL]". */
enum perf_field {
    PERF_THREAD = 1 << 0,
    PERF_CPU = 1 << 1,
    PERF_MODE = 1 << 2,
    PERF_DATE = 1 << 3,
    PERF_TIME = 1 << 4,
    PERF_PERIOD = 1 << 5,
    PERF_EVENT = 1 << 6,
    PERF_ALL_FIELDS = (1 << 7) - 1,
};

/* What holds for a whole file. */
struct perf_layout {
    /* Those that every header has. A thread's name may look like any field, so where one could be
     * the end of a name, it is taken only if it is among these. */
    unsigned fields;
    bool has_columns;
};

struct perf_header {
    unsigned fields;
    unsigned possible_fields; /* Wherever the name is taken to end. */
    struct slice comm;
    int64_t pid, tid; /* Each is -1 if it is not given. */
    int64_t time_ns;
    uint64_t period;
    struct slice event;
    struct slice tail;  /* All that follows, such as a tracepoint's fields. */
    struct slice frame; /* The sample's only frame, if the tail has one. */
};

/* "ADDRESS [SYMBOL[+0xOFFSET]] [(OBJECT)]" */
struct perf_frame {
    uint64_t address;
    struct slice symbol;
    struct slice object;
    bool is_inlined;
};

/* "FILE:LINE", or "OBJECT[ADDRESS]" where there is none, under a frame. */
struct perf_source {
    struct slice file;
    int64_t line;
    bool is_inlined;
};

/* Any line can be read as a header, so the caller judges by the fields. */
struct perf_header perf_parse_header(struct slice line, struct perf_layout layout);
bool perf_parse_frame(struct slice line, struct perf_frame *frame);
bool perf_parse_source(struct slice line, struct perf_source *source);

/* Whether it starts with an address where a call chain has them: 16 columns after a tab. */
bool perf_is_in_chain(struct slice line);

/* Whether it is no sample's header, but that of a new mapping, a metric or the like. */
bool perf_is_other_record(struct slice line);

/* Whether it has only registers, instructions, source code or the like. */
bool perf_is_detail(struct slice line);

#endif
