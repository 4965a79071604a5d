/* wick_profile_cpu and its kin: the program that runs the query, as its agent sees it. */
#include "base/error.h"
#include "input/input.h"
#include "sql/table_threads.h"
#include "sql/table_tree.h"

#include <stdio.h>

#define SELF "pid:self?"

/* The user never wrote the input's name, so errors do not give it. */
static int read_self(struct sql_statement *statement, struct sql_profile *read,
                     struct wick_error *err)
{
    const struct live_wait wait = sql_statement_live_wait(statement);
    const struct input_options options = {.live_wait = &wait};
    byte_vec bytes = {0};
    const int status = sql_value_text(read->request.type, "type", &read->type, err)
                           ?: source_read_bytes(read->request.input->bytes, &options, &bytes, err)
                           ?: wick_profile_parse(bytes.items, bytes.count, &read->profile, err);
    vec_free(&bytes);
    return status;
}

static int load(struct sql_scan *scan, const char *input, struct sql_value *type,
                struct wick_error *err)
{
    const struct sql_request request = {.input = sql_value_of_text(input), .type = type};
    const int status = request.input ? sql_profile_get_with(scan->statement, &request, read_self,
                                                            &scan->profile, err)
                                     : wick_fail_memory(err);
    sql_value_release(request.input);
    if (status != WICK_ERR_NOT_RUNNING)
        return status;
    return wick_fail(err, status,
                     "the program that runs this query is not being profiled; start it with "
                     "`wick run -- COMMAND`. For another process, use %s(PID)",
                     scan->table == &sql_profile_threads ? "wick_threads" : "wick_tree");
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
    return load(scan, scan->table->context, scan->arguments[0], err) ?: sql_tree_start(scan, err);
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
