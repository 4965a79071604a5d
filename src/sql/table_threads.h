/* table_threads.h: the parts of wick_threads, which wick_profile_threads shares. */
#ifndef WICK_SQL_TABLE_THREADS_H
#define WICK_SQL_TABLE_THREADS_H

#include "sql/table.h"

struct sql_threads_state {
    size_t n_samples; /* Begun so far. */
    struct wick_sample sample;
    size_t frame, line; /* In the sample, and in that location. */
    int64_t depth;
};

/* A table's `start` has only to load `scan->profile`. */
int sql_threads_next(struct sql_scan *scan, bool *has_row, struct wick_error *err);
int sql_threads_column(struct sql_scan *scan, int column, sqlite3_context *result,
                       struct wick_error *err);

/* All of a `struct sql_table` but its name, arguments and `start`. */
#define SQL_THREADS_FIELDS                                                                     \
    .columns =                                                                                 \
        "function TEXT, id INTEGER, state TEXT, location TEXT, name TEXT, depth INTEGER, "     \
        "thread TEXT, pid INTEGER, syscall TEXT, seconds REAL, lock TEXT, waits_for INTEGER, " \
        "count INTEGER, labels TEXT",                                                          \
    .state_size = sizeof(struct sql_threads_state), .next = sql_threads_next,                  \
    .column = sql_threads_column

#endif
