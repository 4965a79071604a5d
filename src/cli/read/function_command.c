#include "cli/read/function_command.h"

enum { DEFAULT_FUNCTIONS = 5 };

const struct command_option option_functions = {
    .name = "functions",
    .letter = 'n',
    .value = "N",
    .help = "if several functions match, show the N costliest, or all with 0 (default: 5)",
};

const struct command_option option_source = {
    .name = "source",
    .value = "DIR",
    .help = "look for source files here first; may be repeated",
};

static int report_on(struct function_report *report, const struct arguments *arguments,
                     const struct function_section *section)
{
    struct wick_error err;
    int status = breakdown_make(&report->breakdown, report->common.profile,
                                report->common.type.type, arguments->operands[0], &err);
    if (status == WICK_OK && arguments_flag(arguments, &option_json))
        status = function_report_print_json(report, section, stdout, &err);
    else if (status == WICK_OK)
        status = function_report_print(report, section, stdout, &err);
    breakdown_free(&report->breakdown);
    return status == WICK_OK ? EXIT_SUCCESS : cli_fail(&err);
}

int function_command_run(const struct arguments *arguments, const struct function_section *section)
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

    struct inputs inputs;
    int status = inputs_load(&inputs, arguments, 1);
    if (status == EXIT_SUCCESS)
        status = report_on(&(struct function_report){.common = inputs_report(&inputs),
                                                     .max_functions = (size_t)max_functions,
                                                     .source_folders = folders,
                                                     .n_source_folders = n_folders},
                           arguments, section);
    inputs_free(&inputs);
    return status;
}
