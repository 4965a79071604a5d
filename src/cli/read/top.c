/* top.c: `wick top`, and `wick usage`, which shows one of its rows. */
#include "cli/read/gate.h"
#include "cli/read/inputs.h"

enum { DEFAULT_ROWS = 20 };

static const struct command_option option_rows = {
    .name = "rows",
    .letter = 'n',
    .value = "N",
    .help = "show N rows, or all of them with 0 (default: 20)",
};

static const struct command_option option_cum = {
    .name = "cum",
    .help = "rank by cost with all that a function calls",
};

static const struct command_option option_by = {
    .name = "by",
    .value = "LABEL",
    .help = "list a label's values, such as thread's, instead",
};

struct request {
    const char *function; /* NULL for all. */
    int64_t max_rows;
    struct gate gate;
    struct top top;
};

static int print(struct request *request, const struct report *report, bool as_json)
{
    struct top *const top = &request->top;
    top->noise = &report->noise;
    struct wick_error err;
    int status = top_add(top, report->profile, report->type.type, &err);
    if (status == WICK_OK && request->function)
        status = top_keep_function(top, request->function, &err);
    if (status == WICK_OK)
        status = (as_json ? top_print_json
                          : top_print_table)(top, report, (size_t)request->max_rows, stdout, &err);
    return status == WICK_OK ? gate_judge(&request->gate, top, report) : cli_fail(&err);
}

static int serve(struct request *request, const struct arguments *arguments)
{
    if (!gate_take(&request->gate, arguments))
        return EXIT_USAGE;
    struct report report;
    int status = cli_load(&report, arguments, request->function ? 1 : 0);
    if (status == EXIT_SUCCESS)
        status = print(request, &report, arguments_flag(arguments, &option_json));
    top_free(&request->top);
    report_free(&report);
    return status;
}

static int run_top(const struct arguments *arguments)
{
    struct request request = {.max_rows = DEFAULT_ROWS,
                              .top.label = arguments_text(arguments, &option_by),
                              .top.is_by_cum = arguments_flag(arguments, &option_cum)};
    if (!arguments_integer(arguments, &option_rows, 0, INT64_MAX, &request.max_rows))
        return EXIT_USAGE;
    return serve(&request, arguments);
}

static int run_usage(const struct arguments *arguments)
{
    if (arguments->n_operands == 0)
        return cli_usage_error(arguments->command, "name a function: wick usage FUNCTION");
    struct request request = {
        .function = arguments->operands[0], .gate.spares_total = true, .top.is_by_cum = true};
    return serve(&request, arguments);
}

const struct command command_top = {
    .name = "top",
    .summary = "list the functions that cost the most",
    .operands = "[INPUT...]",
    .description = "Lists functions by what they cost themselves (flat), beside what they cost "
                   "with all they call (cum). " INPUT_DESCRIPTION,
    .options = (const struct command_option *const[]){&option_rows, &option_cum, &option_by,
                                                      INPUT_OPTIONS, &option_fail_above, NULL},
    .examples =
        (const struct command_example[]){
            {"wick top", "the newest run"},
            {"wick top --since 10m --by thread profiles/", "the busiest threads, lately"},
            {"wick top --kind heap --skip-allocators",
             "who holds memory, looking through an allocator's wrappers"},
            {"wick top 'http://localhost:6060/debug/pprof/profile?seconds=5'", "a live server"},
            {"wick top --base main/ --fail-above 5% branch/", "what changed, as a check for CI"},
            {"wick top --json -n 1 | jq -r '.rows[0].name'",
             "the costliest function, for a script"},
            {0},
        },
    .run = run_top,
};

const struct command command_usage = {
    .name = "usage",
    .summary = "show what one function costs, with all it calls",
    .operands = "FUNCTION [INPUT...]",
    .description = "Sums the stacks that have a function of exactly this name (cum). In a heap "
                   "profile, which it prefers among a run's, that is the memory held under "
                   "it. " INPUT_DESCRIPTION,
    .options = (const struct command_option *const[]){INPUT_OPTIONS, &option_fail_above, NULL},
    .examples =
        (const struct command_example[]){
            {"wick usage cache_insert", "the memory that a cache holds"},
            {"wick usage --kind cpu --json parse | jq '.rows[0].cum'", "its CPU time, as a number"},
            {0},
        },
    .preferred_kind = "heap",
    .run = run_usage,
};
