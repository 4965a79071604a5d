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
    struct top top = {.noise = &report.noise};
    struct wick_error err;
    int status = cli_try_to_load(&report, arguments, 0, &err);
    if (status == EXIT_SUCCESS &&
        (gate.kind == GATE_OFF ||
         top_add(&top, report.profile, report.type.type, &err) == WICK_OK) &&
        gate_judge(&gate, &top, &report, &err) == WICK_OK &&
        tree_print(&request, &report, stdout, &err) == WICK_OK)
        status = gate_conclude(&gate, &top, &report);
    else if (err.code != WICK_OK)
        status = gate_fail(&gate, &err);
    top_free(&top);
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
    .options =
        (const struct command_option *const[]){&option_inverted, &option_lines, &option_depth,
                                               &option_min, INPUT_OPTIONS, GATE_OPTIONS, NULL},
    .examples =
        (const struct command_example[]){
            {"wick tree", "the newest run"},
            {"wick tree --inverted --depth 3", "the costliest functions, and who calls them"},
            {"wick tree --focus parse --lines --min 0.1%", "one part, in detail"},
            {0},
        },
    .run = run,
};
