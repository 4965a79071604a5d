/* tree.c: `wick tree`. */
#include "cli/read/gate.h"
#include "cli/read/inputs.h"
#include "report/tree_print.h"

static const struct command_option option_inverted = {
    .name = "inverted",
    .letter = 'i',
    .help = "start from where the cost is, and go to the callers",
};

static const struct command_option option_lines = {
    .name = "lines",
    .help = "tell calls apart by their source line",
};

static const struct command_option option_depth = {
    .name = "depth",
    .letter = 'd',
    .value = "N",
    .help = "show only N levels",
};

static const struct command_option option_min = {
    .name = "min",
    .value = "N%",
    .help = "leave out calls with a smaller share (default: 1%)",
};

static int judge(const struct gate *gate, const struct report *report)
{
    struct top top = {.noise = &report->noise};
    struct wick_error err;
    const int status = top_add(&top, report->profile, report->type.type, &err) == WICK_OK
                           ? gate_judge(gate, &top, report)
                           : cli_fail(&err);
    top_free(&top);
    return status;
}

static int run(const struct arguments *arguments)
{
    struct tree_request request = {
        .flags = (arguments_flag(arguments, &option_inverted) ? WICK_TREE_INVERTED : 0) |
                 (arguments_flag(arguments, &option_lines) ? WICK_TREE_BY_LINE : 0),
        .min_percent = 1,
        .as_json = arguments_flag(arguments, &option_json),
    };
    int64_t max_depth = 0;
    struct gate gate = {0};
    if (!arguments_integer(arguments, &option_depth, 0, INT64_MAX, &max_depth) ||
        !arguments_percent(arguments, &option_min, &request.min_percent) ||
        !gate_take(&gate, arguments))
        return EXIT_USAGE;
    request.max_depth = (size_t)max_depth;

    struct report report;
    int status = cli_load(&report, arguments, 0);
    struct wick_error err;
    if (status == EXIT_SUCCESS && tree_print(&request, &report, stdout, &err) != WICK_OK)
        status = cli_fail(&err);
    if (status == EXIT_SUCCESS && gate.is_on)
        status = judge(&gate, &report);
    report_free(&report);
    return status;
}

const struct command command_tree = {
    .name = "tree",
    .summary = "show the calls that lead to the cost",
    .operands = "[INPUT...]",
    .description =
        "Shows the call tree, the costliest calls first. A function straight below "
        "another is called by it; the tree indents only where it branches. " INPUT_DESCRIPTION,
    .options = (const struct command_option *const[]){&option_inverted, &option_lines,
                                                      &option_depth, &option_min, INPUT_OPTIONS,
                                                      &option_fail_above, NULL},
    .examples =
        (const struct command_example[]){
            {"wick tree", "the newest run"},
            {"wick tree --inverted --depth 3", "the costliest functions, and who calls them"},
            {"wick tree --focus parse --lines --min 0.1%", "one part, in detail"},
            {0},
        },
    .run = run,
};
