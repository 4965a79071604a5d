/* top.c: `wick top`, and `wick usage`, which shows one of its rows. */
#include "cli/read/elsewhere.h"
#include "cli/read/gate.h"
#include "cli/read/inputs.h"
#include "report/function/lookup.h"
#include "report/labels.h"
#include "report/regroup.h"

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
    .help = "list a label's values instead, such as those of thread, tid or title; or binary",
};

static const struct command_option option_lines = {
    .name = "lines",
    .help = "list source lines",
};

struct request {
    int64_t max_rows;
    struct gate gate;
    struct top top;
};

static int regroup(struct top *top, const struct arguments *arguments, struct wick_profile *profile,
                   struct wick_error *err)
{
    if (top->label && strcmp(top->label, "binary") == 0 && !labels_have_key(profile, top->label)) {
        top->title = top->label;
        top->label = NULL;
        return regroup_by_binary(profile, err);
    }
    if (!arguments_flag(arguments, &option_lines))
        return WICK_OK;
    top->title = "function and line";
    return regroup_by_line(profile, err);
}

/* By its exact name, or by a shorter one that fits no other. */
static int keep_function(struct top *top, const struct arguments *arguments,
                         const struct report *report, struct wick_error *err)
{
    const char *typed = arguments->operands[0];
    struct interner names = {0};
    int status = top_keep_function(top, typed, err);
    if (status == WICK_ERR_NOT_FOUND &&
        lookup_functions(report->profile, report->type.type, typed, LOOKUP_NAMES, &names,
                         &(struct wick_error){0}) == WICK_OK) {
        if (names.entries.count == 1)
            status = top_keep_function(top, interner_text(&names, 0), err);
    } else if (status == WICK_ERR_NOT_FOUND) {
        elsewhere_explain(arguments, err);
    }
    interner_free(&names);
    return status;
}

static int print(struct request *request, const struct arguments *arguments, struct report *report,
                 struct wick_error *err)
{
    struct top *const top = &request->top;
    top->noise = &report->noise;
    int status = regroup(top, arguments, report->profile, err);
    if (status == WICK_OK)
        status = top_add(top, report->profile, report->type.type, err);
    if (status == WICK_OK && request->gate.is_named)
        status = keep_function(top, arguments, report, err);
    if (status == WICK_OK)
        status = gate_judge(&request->gate, top, report, err);
    if (status != WICK_OK)
        return status;
    const size_t max_rows = (size_t)request->max_rows;
    return request->gate.as_json ? top_print_json(top, report, max_rows, stdout, err)
                                 : top_print_table(top, report, max_rows, stdout, err);
}

static int serve(struct request *request, const struct arguments *arguments)
{
    if (!gate_take(&request->gate, arguments))
        return EXIT_USAGE;
    struct report report;
    struct wick_error err;
    int status = cli_try_to_load(&report, arguments, request->gate.is_named, &err);
    if (status == EXIT_SUCCESS && print(request, arguments, &report, &err) == WICK_OK)
        status = gate_conclude(&request->gate, &request->top, &report);
    else if (err.code != WICK_OK)
        status = gate_fail(&request->gate, &err);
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
    if (request.top.label && arguments_flag(arguments, &option_lines))
        return cli_usage_error(arguments->command, "give either --by or --lines");
    return serve(&request, arguments);
}

static int run_usage(const struct arguments *arguments)
{
    if (arguments->n_operands == 0)
        return cli_usage_error(arguments->command, "name a function: wick usage FUNCTION");
    struct request request = {.gate.is_named = true, .top.is_by_cum = true};
    return serve(&request, arguments);
}

const struct command command_top = {
    .name = "top",
    .summary = "list the functions that cost the most",
    .operands = "[INPUT...]",
    .description = "Lists functions by what they cost themselves (flat), beside what they cost "
                   "with all they call (cum). " INPUT_DESCRIPTION,
    .options =
        (const struct command_option *const[]){&option_rows, &option_cum, &option_by, &option_lines,
                                               INPUT_OPTIONS, GATE_OPTIONS, NULL},
    .examples =
        (const struct command_example[]){
            {"wick top", "the newest run"},
            {"wick top --own", "the program's own functions, with the libraries that they call"},
            {"wick top --since 10m --by thread profiles/", "the busiest threads, lately"},
            {"wick top --kind heap --skip-allocators",
             "who holds memory, looking through an allocator's wrappers"},
            {"wick top 'http://localhost:6060/debug/pprof/profile?seconds=5'", "a live server"},
            {"wick top --base main/ --fail-growth 20% branch/", "what changed, as a check for CI"},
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
    .description = "Sums the stacks that have this function (cum). Its scope and parameters may be "
                   "left out. In a heap profile, which it prefers among a run's, that is the "
                   "memory held under it. " INPUT_DESCRIPTION,
    .options = (const struct command_option *const[]){INPUT_OPTIONS, GATE_OPTIONS, NULL},
    .examples =
        (const struct command_example[]){
            {"wick usage cache_insert", "the memory that a cache holds"},
            {"wick usage --kind cpu --base main/ --fail-growth 20% parse branch/",
             "a check for CI on one function"},
            {"wick usage --kind cpu --json parse | jq '.rows[0].cum'", "its CPU time, as a number"},
            {0},
        },
    .preferred_kind = "heap",
    .run = run_usage,
};
