#include "base/error.h"
#include "sql/table_tree.h"
#include "sql/tables.h"

static int start(struct sql_scan *scan, struct wick_error *err)
{
    (void)scan;
    return wick_fail(err, WICK_ERR_NOT_FOUND, "not written yet");
}

const struct sql_table sql_threads = {.name = "wick_threads", .start = start, SQL_TREE_FIELDS};
