/* table.h: what all table-valued functions share. A table is a `struct sql_table`.
 *
 * None can be used from a database's schema. A callback's failure becomes an SQL error. */
#ifndef WICK_SQL_TABLE_H
#define WICK_SQL_TABLE_H

#include "sql/statement.h"

enum { SQL_MAX_ARGUMENTS = 5, SQL_MAX_CONDITIONS = 8 };

/* The arguments of a table over a profile. */
#define SQL_PROFILE_ARGUMENTS                     \
    {                                             \
        "input", "kind", "type", "since", "until" \
    }

/* "COLUMN OP VALUE", from the query. SQLite checks it again, so a table may ignore it. */
struct sql_condition {
    int column;
    int op; /* SQLITE_INDEX_CONSTRAINT_EQ, _NE, _LT, _LE, _GT or _GE. */
    sqlite3_value *value;
};

/* A cursor. In a join it is started many times. */
struct sql_scan {
    const struct sql_table *table;
    struct sql_statement *statement;
    struct sql_value *arguments[SQL_MAX_ARGUMENTS];      /* NULL if left out, or NULL. */
    struct sql_condition conditions[SQL_MAX_CONDITIONS]; /* Valid only during `start`. */
    size_t n_conditions;
    struct sql_profile *profile; /* See `sql_scan_load`. */
    /* Counts the calls of `next`. A table that heeds conditions sets it in `next`, so that a row
     * has the same id however it is found. */
    int64_t row_id;
    void *state; /* `state_size` bytes, zeroed before each `start`. */
};

struct sql_table {
    const char *name;
    const char *columns; /* "name TEXT, flat INTEGER": one comma between two. */
    const char *arguments[SQL_MAX_ARGUMENTS]; /* Their names. They are hidden columns too. */
    uint32_t searched_columns; /* A bit for each column whose conditions `start` wants. */
    uint32_t key_columns;      /* Those of them by which it finds a few rows at once. */
    size_t state_size;
    const void *context; /* For callbacks that several tables share. */

    /* Goes to before the first row. */
    int (*start)(struct sql_scan *scan, struct wick_error *err);
    int (*next)(struct sql_scan *scan, bool *has_row, struct wick_error *err);
    int (*column)(struct sql_scan *scan, int column, sqlite3_context *result,
                  struct wick_error *err);
    /* Frees what the state holds, also after `start` failed. May be NULL. */
    void (*stop)(struct sql_scan *scan);
};

/* Each is also a row in extension.c. */
extern const struct sql_table sql_tree, sql_top, sql_samples, sql_frames, sql_profiles, sql_threads;
extern const struct sql_table sql_events;
extern const struct sql_table sql_profile_cpu, sql_profile_memory, sql_profile_allocs,
    sql_profile_block, sql_profile_mutex, sql_profile_threads;

/* Returns an SQLITE_ code. */
int sql_table_register(struct sql_connection *connection, const struct sql_table *table);

/* Sets `scan->profile` to what the arguments name, if they are SQL_PROFILE_ARGUMENTS. */
int sql_scan_load(struct sql_scan *scan, struct wick_error *err);

/* The value that a column must equal, if the query gives one of this SQLITE_ type. */
sqlite3_value *sql_scan_key(const struct sql_scan *scan, int column, int type);

#endif
