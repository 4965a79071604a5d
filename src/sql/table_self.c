#include "base/error.h"
#include "sql/table_tree.h"
#include "sql/tables.h"

static int start(struct sql_scan *scan, struct wick_error *err)
{
    (void)scan;
    return wick_fail(err, WICK_ERR_NOT_FOUND, "not written yet");
}

const struct sql_table sql_profile_cpu = {
    .name = "wick_profile_cpu", .start = start, SQL_TREE_FIELDS};
const struct sql_table sql_profile_memory = {
    .name = "wick_profile_memory", .start = start, SQL_TREE_FIELDS};
const struct sql_table sql_profile_allocs = {
    .name = "wick_profile_allocs", .start = start, SQL_TREE_FIELDS};
const struct sql_table sql_profile_block = {
    .name = "wick_profile_block", .start = start, SQL_TREE_FIELDS};
const struct sql_table sql_profile_mutex = {
    .name = "wick_profile_mutex", .start = start, SQL_TREE_FIELDS};
const struct sql_table sql_profile_threads = {
    .name = "wick_profile_threads", .start = start, SQL_TREE_FIELDS};
