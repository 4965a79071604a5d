/* wick_profile_cpu and its kin: the program that runs the query, as its agent sees it. */
#include "base/error.h"
#include "sql/table_threads.h"
#include "sql/table_tree.h"
#include "sql/tables.h"

#include <stdio.h>

#define SELF "pid:self?"

static int load(struct sql_scan *scan, const char *input, const char *type, struct wick_error *err)
{
    const int status = sql_scan_load_named(scan, input, type, err);
    if (status == WICK_ERR_NOT_RUNNING && strstr(err->message, "is not being profiled"))
        return wick_fail(err, status,
                         "the program that runs this query is not being profiled; start it with "
                         "`wick run -- COMMAND`. For another process, use %s(PID)",
                         scan->table == &sql_profile_threads ? "wick_threads" : "wick_tree");
    /* The user never wrote the input's name. */
    const size_t length = strlen(input);
    if (status != WICK_OK && strncmp(err->message, input, length) == 0 &&
        strncmp(err->message + length, ": ", 2) == 0)
        memmove(err->message, err->message + length + 2, strlen(err->message + length + 2) + 1);
    return status;
}

static int start_cpu(struct sql_scan *scan, struct wick_error *err)
{
    const char *length;
    const int status = sql_value_text(scan->arguments[0], "seconds", &length, err);
    if (status != WICK_OK)
        return status;
    char input[96] = SELF "kind=cpu";
    if (length) {
        const bool is_number = !length[strspn(length, "0123456789.")];
        char duration[48];
        int64_t duration_ns;
        if (snprintf(duration, sizeof duration, "%s%s", length, is_number ? "s" : "") >=
                (int)sizeof duration ||
            !live_parse_duration(duration, &duration_ns))
            return wick_fail(err, WICK_ERR_ARGUMENT,
                             "give seconds or a duration such as '500ms', above 0 and up to 24 "
                             "hours, not '%s'",
                             length);
        snprintf(input, sizeof input, SELF "kind=cpu&for=%s", duration);
    }
    return load(scan, input, NULL, err) ?: sql_tree_start(scan, err);
}

static int start_tree(struct sql_scan *scan, struct wick_error *err)
{
    const char *type;
    return sql_value_text(scan->arguments[0], "type", &type, err)
               ?: load(scan, scan->table->context, type, err) ?: sql_tree_start(scan, err);
}

static int start_threads(struct sql_scan *scan, struct wick_error *err)
{
    return load(scan, SELF "kind=threads", NULL, err);
}

#define TREE_TABLE(suffix, settings)                                                     \
    {                                                                                    \
        .name = "wick_profile_" suffix, .arguments = {"type"}, .context = SELF settings, \
        .start = start_tree, SQL_TREE_FIELDS                                             \
    }

const struct sql_table sql_profile_cpu = {
    .name = "wick_profile_cpu", .arguments = {"seconds"}, .start = start_cpu, SQL_TREE_FIELDS};
const struct sql_table sql_profile_memory = TREE_TABLE("memory", "kind=heap");
const struct sql_table sql_profile_allocs = TREE_TABLE("allocs", "kind=allocs&totals=1");
const struct sql_table sql_profile_block = TREE_TABLE("block", "kind=block&totals=1");
const struct sql_table sql_profile_mutex = TREE_TABLE("mutex", "kind=mutex&totals=1");
const struct sql_table sql_profile_threads = {
    .name = "wick_profile_threads", .start = start_threads, SQL_THREADS_FIELDS};
