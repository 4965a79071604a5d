/* function.c: `wick peek` and `wick list`. */
#include "cli/read/elsewhere.h"
#include "cli/read/inputs.h"
#include "report/function/report.h"

#define FUNCTION_DESCRIPTION                                                                   \
    "FUNCTION is a name, with or without its scope and parameters, or else a pattern to find " \
    "in names. "

enum { DEFAULT_FUNCTIONS = 5 };

static const struct command_option option_functions = {
    .name = "functions",
    .letter = 'n',
    .value = "N",
    .help = "if several functions match, show the N costliest, or all with 0 (default: 5)",
};

static const struct command_option option_source = {
    .name = "source",
    .value = "DIR",
    .help = "look for source files here first; may be repeated",
};

static int report_on(struct function_report *report, const struct arguments *arguments,
                     const struct function_section *section)
{
    struct wick_error err;
    int status = breakdown_make(&report->breakdown, &report->common, arguments->operands[0], &err);
    if (status == WICK_ERR_NOT_FOUND)
        elsewhere_explain(arguments, &err);
    if (status == WICK_OK && arguments_flag(arguments, &option_json))
        status = function_report_print_json(report, section, stdout, &err);
    else if (status == WICK_OK)
        status = function_report_print(report, section, stdout, &err);
    breakdown_free(&report->breakdown);
    return status == WICK_OK ? EXIT_SUCCESS : cli_fail(&err);
}

static int run(const struct arguments *arguments, const struct function_section *section)
{
    int64_t max_functions = DEFAULT_FUNCTIONS;
    if (arguments->n_operands == 0 || !*arguments->operands[0])
        return cli_usage_error(arguments->command, "name a function: wick %s main",
                               arguments->command->name);
    if (!arguments_integer(arguments, &option_functions, 0, INT64_MAX, &max_functions))
        return EXIT_USAGE;

    const char *folders[arguments->options.count + 1];
    size_t n_folders = 0;
    vec_for_each (given, &arguments->options)
        if (given->option == &option_source)
            folders[n_folders++] = given->value;

    struct report report;
    int status = cli_load(&report, arguments, 1);
    if (status == EXIT_SUCCESS)
        status = report_on(&(struct function_report){.common = report,
                                                     .max_functions = (size_t)max_functions,
                                                     .source_folders = folders,
                                                     .n_source_folders = n_folders},
                           arguments, section);
    report_free(&report);
    return status;
}

static int run_peek(const struct arguments *arguments)
{
    return run(arguments, &section_peek);
}

const struct command command_peek = {
    .name = "peek",
    .summary = "show a function's callers and callees",
    .operands = "FUNCTION [INPUT...]",
    .description =
        "Splits a function's cost by who calls it, and by what it calls. " FUNCTION_DESCRIPTION
            INPUT_DESCRIPTION,
    .options = (const struct command_option *const[]){&option_functions, INPUT_OPTIONS, NULL},
    .examples =
        (const struct command_example[]){
            {"wick peek malloc", "who calls it, in the newest run"},
            {"wick peek --base monday/ 'parse_.*' tuesday/", "which of their calls have grown"},
            {0},
        },
    .run = run_peek,
};

static int run_list(const struct arguments *arguments)
{
    return run(arguments, &section_listing);
}

const struct command command_list = {
    .name = "list",
    .summary = "show a function's source lines, with their cost",
    .operands = "FUNCTION [INPUT...]",
    .description = "Shows what each line costs itself (flat) and with all that it calls "
                   "(cum). " FUNCTION_DESCRIPTION INPUT_DESCRIPTION,
    .options = (const struct command_option *const[]){&option_functions, &option_source,
                                                      INPUT_OPTIONS, NULL},
    .examples =
        (const struct command_example[]){
            {"wick list parse_request", "in the newest run"},
            {"wick list --source ~/src/server Cache::find cpu.pb.gz",
             "a profile from another machine"},
            {0},
        },
    .run = run_list,
};
