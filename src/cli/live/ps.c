/* ps.c: `wick ps`. */
#include "cli/live/ctl_status.h"
#include "report/print/table.h"

#include <inttypes.h>

static const struct command_option option_list_json = {
    .name = "json",
    .help = "print an array with each agent's status",
};

static void add_agent(void *context, pid_t agent, const byte_vec *bytes,
                      const struct wick_error *failure)
{
    json_t **const agents = context;
    struct wick_error err;
    json_t *const status = bytes ? ctl_status_parse(bytes, &err) : NULL;
    if (status)
        *agents = report_json_append(*agents, status);
    else
        cli_note("agent %d: %s", agent, (failure ?: &err)->message);
}

static void add_number(struct table *table, int64_t number)
{
    char text[24];
    snprintf(text, sizeof text, "%" PRId64, number);
    table_cell(table, STYLE_PLAIN, text);
}

static void add_row(struct table *table, const json_t *status)
{
    const json_t *processes = json_object_get(status, "processes");
    const json_t *oldest = json_array_get(processes, 0);
    add_number(table, ctl_status_number(oldest ?: status, oldest ? "pid" : "agent"));
    add_number(table, ctl_status_number(status, "agent"));
    table_cell(table, STYLE_PLAIN, ctl_status_user(status).text);
    table_cell(table, STYLE_PLAIN, ctl_status_state(status));
    table_cell(table, STYLE_PLAIN, ctl_status_schedule(status).text);
    add_number(table, (int64_t)json_array_size(processes));
    table_name(table, STYLE_PLAIN, "", ctl_status_text(oldest, "name"));
}

static int print_table(json_t *agents, struct wick_error *err)
{
    static const char *const titles[] = {"pid", "agent", "user", "state", "schedule", "processes"};
    if (!agents)
        return wick_fail_memory(err);
    struct table table = table_start(stdout);
    for (size_t i = 0; i < ARRAY_COUNT(titles); i++)
        table_cell(&table, STYLE_BOLD, titles[i]);
    table_name(&table, STYLE_BOLD, "", "program");
    for (size_t i = 0; i < json_array_size(agents); i++)
        add_row(&table, json_array_get(agents, i));
    return table_finish(&table, err);
}

static int run(const struct arguments *arguments)
{
    if (arguments->n_operands > 0)
        return cli_usage_error(&command_ps, "it takes no operand; for one process, use "
                                            "`wick ctl PID status`");
    json_t *agents = json_array();
    size_t n_foreign;
    struct wick_error err;
    int status = live_list(add_agent, &agents, &n_foreign, &err);
    if (status == WICK_OK && arguments_flag(arguments, &option_list_json))
        status = report_json_print(json_incref(agents), stdout, &err);
    else if (status == WICK_OK && agents && json_array_size(agents) == 0)
        cli_note("found no agent to list; start one with `wick run -- COMMAND`");
    else if (status == WICK_OK)
        status = print_table(agents, &err);
    if (n_foreign > 0)
        cli_note("other users' agents, which root can list: %zu", n_foreign);
    json_decref(agents);
    return status == WICK_OK ? EXIT_SUCCESS : cli_fail(&err);
}

const struct command command_ps = {
    .name = "ps",
    .summary = "list what is being profiled now",
    .operands = "",
    .description = "Shows a row for each agent that you may control, with its oldest process.",
    .options = (const struct command_option *const[]){&option_list_json, NULL},
    .examples =
        (const struct command_example[]){
            {"wick ps", "find a pid for `wick ctl` or `wick capture`"},
            {0},
        },
    .run = run,
};
