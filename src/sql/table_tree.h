/* table_tree.h: the parts of wick_tree, for tables that show a tree of a profile of their own. */
#ifndef WICK_SQL_TABLE_TREE_H
#define WICK_SQL_TABLE_TREE_H

#include "sql/table.h"

struct sql_tree_state {
    struct wick_rows *rows;
    const struct wick_row *row;
};

/* A table's `start` loads `scan->profile`, then calls this. */
int sql_tree_start(struct sql_scan *scan, struct wick_error *err);

int sql_tree_next(struct sql_scan *scan, bool *has_row, struct wick_error *err);
int sql_tree_column(struct sql_scan *scan, int column, sqlite3_context *result,
                    struct wick_error *err);
void sql_tree_stop(struct sql_scan *scan);

/* All of a `struct sql_table` but its name, arguments and `start`. */
#define SQL_TREE_FIELDS                                                                            \
    .columns = "function TEXT, percent_abs TEXT, percent_rel TEXT, root_child INTEGER, "           \
               "depth INTEGER, file TEXT, name TEXT, flat INTEGER, cum INTEGER",                   \
    .state_size = sizeof(struct sql_tree_state), .next = sql_tree_next, .column = sql_tree_column, \
    .stop = sql_tree_stop

#endif
