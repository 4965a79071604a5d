/* fields.h: the times file, which docs/time.md specifies. It is gzip of a protocol buffer. */
#ifndef WICK_TIMES_FIELDS_H
#define WICK_TIMES_FIELDS_H

enum { TIMES_VERSION = 1 };

enum { TIMES_FIELD_VERSION = 1, TIMES_FIELD_RUN, TIMES_FIELD_WINDOW, TIMES_FIELD_TRACK };

enum {
    TRACK_KIND = 1,
    TRACK_N_SAMPLES,
    TRACK_TICK_NS,
    TRACK_KEPT_SINCE,
    TRACK_N_LET_GO,
    TRACK_SAMPLES,
    TRACK_BLOCK,
};

/* A block's fields are these plus 1. The first lists its threads, and each of the others has a
 * number for each event. */
enum time_column {
    COLUMN_THREADS,
    COLUMN_THREAD,
    COLUMN_ROW,
    COLUMN_START,
    COLUMN_LENGTH,
    COLUMN_COUNT,
    COLUMN_AMOUNT,
    TIME_COLUMNS
};

#endif
