/* slow.c: `wick slow`. */
#include "report/time/slow.h"
#include "base/text.h"
#include "cli/read/inputs.h"
#include "input/url.h"
#include "selection/timed.h"

#include <sys/param.h>

enum { DEFAULT_ROWS = 5 };

static const struct command_option option_rows = {
    .name = "rows",
    .letter = 'n',
    .value = "N",
    .help = "show N of each sort, or all with 0 (default: 5)",
};

static int visit(void *slow, struct timed_profile *timed, struct wick_error *err)
{
    return slow_add(slow, timed->kind, timed->profile, &timed->times, err);
}

/* To free. NULL if memory ran out. */
static char *quote_inputs(const struct selection *selection)
{
    char *words = strdup("");
    for (size_t i = 0; words && i < selection->n_inputs; i++) {
        const char *const name = selection->inputs[i];
        char *const before = words, *const word = text_shell_word(
                                        url_is(name) ? source_title(name).text : name);
        if (!word || asprintf(&words, "%s %s", before, word) < 0)
            words = NULL;
        free(word);
        free(before);
    }
    return words;
}

static int find_and_print(struct selection selection, size_t count, bool as_json,
                          struct wick_error *err)
{
    struct period *const period = &selection.options.period;
    struct slow slow = {.period = input_period(&selection.options)};
    *period = (struct period){MAX(period->since_ns, INT64_MIN + SLOW_CONTEXT_NS) - SLOW_CONTEXT_NS,
                              MIN(period->until_ns, INT64_MAX - SLOW_CONTEXT_NS) + SLOW_CONTEXT_NS};
    struct timed_walk walk = {.visit = visit, .context = &slow};
    int status = selection_walk_kinds(&selection, (const char *[]){"wall", "block", "spans", NULL},
                                      &walk, err)
                     ?: slow_finish(&slow, count, err);
    if (status == WICK_OK && !slow.has_period)
        status = wick_fail(err, WICK_ERR_NOT_FOUND, "no times were recorded in that period");
    char *const inputs = quote_inputs(&selection);
    if (status == WICK_OK)
        status = inputs ? (as_json ? slow_print_json : slow_print)(
                              &slow, &(struct slow_context){inputs, walk.n_sums, walk.n_let_go},
                              stdout, err)
                        : wick_fail_memory(err);
    free(inputs);
    slow_free(&slow);
    return status;
}

static int run(const struct arguments *arguments)
{
    int64_t count = DEFAULT_ROWS;
    if (!arguments_integer(arguments, &option_rows, 0, INT64_MAX, &count))
        return EXIT_USAGE;
    struct cli_selection chosen;
    struct wick_error err;
    int status = cli_select(&chosen, arguments, 0);
    if (status == EXIT_SUCCESS &&
        find_and_print(chosen.selection, (size_t)count, arguments_flag(arguments, &option_json),
                       &err) != WICK_OK)
        status = cli_fail(&err);
    cli_selection_free(&chosen);
    return status;
}

const struct command command_slow = {
    .name = "slow",
    .summary = "list the moments that took long, and what happened in them",
    .operands = "[INPUT...]",
    .description =
        "Lists the longest spans and waits, and the stretches in which a thread did "
        "something unusual. Each has its time, thread, labels and main stack, and the "
        "command that opens it. An INPUT is a directory or a file that wick run wrote, or the "
        "output of perf script. With none, it reads the newest run under ./wick-profiles.",
    .options = (const struct command_option *const[]){&option_rows, &option_since, &option_until,
                                                      &option_tid, &option_label_filter,
                                                      &option_focus, &option_ignore, &option_hide,
                                                      &option_no_symbols, &option_json, NULL},
    .examples =
        (const struct command_example[]){
            {"wick slow", "the newest run"},
            {"wick slow --since 14:30:05.120 --until 14:30:05.330 profiles/",
             "a stall that a log shows"},
            {0},
        },
    .run = run,
};
