/* top.c: `wick top`. */
#include "report/top.h"
#include "cli/inputs.h"

enum { DEFAULT_ROWS = 20 };

static const struct command_option option_rows = {
    .name = "rows",
    .letter = 'n',
    .value = "N",
    .help = "show N functions, or all of them with 0 (default: 20)",
};

struct request {
    const char *type;
    struct top top;
};

static int add_profile(const struct wick_profile *profile, void *context, struct wick_error *err)
{
    struct request *const request = context;
    return top_add(&request->top, profile, request->type, err);
}

static int run(const struct arguments *arguments)
{
    int64_t max_rows = DEFAULT_ROWS;
    if (!arguments_integer(arguments, &option_rows, 0, INT64_MAX, &max_rows))
        return EXIT_USAGE;

    struct request request = {.type = arguments_text(arguments, &option_type)};
    struct wick_error err;
    int status = inputs_visit(arguments, add_profile, &request, &err);
    if (status == WICK_OK && arguments_flag(arguments, &option_json))
        status = top_print_json(&request.top, (size_t)max_rows, stdout, &err);
    else if (status == WICK_OK)
        top_print_table(&request.top, (size_t)max_rows, stdout);
    top_free(&request.top);
    return status == WICK_OK ? EXIT_SUCCESS : cli_fail(&err);
}

const struct command command_top = {
    .name = "top",
    .summary = "list the functions that cost the most",
    .operands = "[INPUT...]",
    .description =
        "Lists functions by what they cost themselves (flat), beside what they cost with "
        "all they call (cum). An INPUT is a pprof file, a directory of them, or - for "
        "standard input. Several add up. With none, it reads the newest run under "
        "./wick-profiles.",
    .options = (const struct command_option *const[]){&option_rows, &option_kind, &option_type,
                                                      &option_json, NULL},
    .examples =
        (const struct command_example[]){
            {"wick top", "the newest run"},
            {"wick top -n 50 monday/ tuesday/", "two runs together, at more length"},
            {"wick top --type alloc_space heap.pb.gz",
             "another tool's profile, by another measure"},
            {"wick top --json -n 1 | jq -r '.rows[0].name'",
             "the costliest function, for a script"},
            {0},
        },
    .run = run,
};
