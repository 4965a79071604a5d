/* perf_line.h: the two kinds of line that `perf script` prints. */
#ifndef WICK_FORMATS_PERF_LINE_H
#define WICK_FORMATS_PERF_LINE_H

#include "formats/slice.h"

/* "COMM [PID/]TID [[CPU]] [TIME:] [PERIOD] [EVENT:] [TAIL]", with a time or an event or both. */
struct perf_header {
    struct slice comm;
    int64_t pid; /* Each is -1 if it is not given. */
    int64_t tid;
    int64_t time_ns;
    bool has_period;
    uint64_t period;
    struct slice event;
    struct slice tail; /* A tracepoint's fields, or the only frame if there are no call chains. */
};

/* "ADDRESS [SYMBOL[+0xOFFSET]] [(OBJECT)]" */
struct perf_frame {
    uint64_t address;
    struct slice symbol;
    struct slice object;
};

bool perf_parse_header(struct slice line, struct perf_header *header);
bool perf_parse_frame(struct slice line, struct perf_frame *frame);

#endif
