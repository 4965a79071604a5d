#include "cli/read/gate.h"

#include "cli/read/inputs.h"
#include "report/print/shorten.h"

enum { MAX_LISTED = 10 };

const struct command_option option_fail_growth = {
    .name = "fail-growth",
    .value = "N%",
    .help = "with --base: exit 1 if a cost grew by more than N% of its own, beyond the noise; 3 if "
            "that cannot be told",
};

const struct command_option option_fail_above = {
    .name = "fail-above",
    .value = "N%",
    .help = "with --base: exit 1 if a cost grew by more than N% of the base's total",
};

bool gate_take(struct gate *gate, const struct arguments *arguments)
{
    const bool is_above = arguments_text(arguments, &option_fail_above);
    const bool is_growth = arguments_text(arguments, &option_fail_growth);
    const struct command_option *option = is_above ? &option_fail_above : &option_fail_growth;
    gate->kind = is_above ? GATE_ABOVE : is_growth ? GATE_GROWTH : GATE_OFF;
    gate->as_json = arguments_flag(arguments, &option_json);
    if (is_above && is_growth)
        cli_usage_error(arguments->command, "give either --fail-growth or --fail-above");
    else if (gate->kind != GATE_OFF && !arguments_text(arguments, &option_base) &&
             !arguments_text(arguments, &option_base_since) &&
             !arguments_text(arguments, &option_base_until))
        cli_usage_error(arguments->command, "--%s needs --base", option->name);
    else
        return arguments_percent(arguments, option, &gate->growth.limit_percent);
    return false;
}

static bool is_too_much(const struct gate *gate, const struct report *report, int64_t change)
{
    return (double)change * 100 > gate->growth.limit_percent * (double)report->total;
}

static void note_growth(const struct report *report, const char *name, int64_t before,
                        int64_t change, struct variance variance)
{
    cli_note("regression: %s (%s -> %s) in %s%s", report_share(report, change).text,
             units_format(before, report->type.unit).text,
             units_format(before + change, report->type.unit).text, name,
             report_is_noise(report, change, variance) ? ", within the noise" : "");
}

static int conclude_above(const struct gate *gate, const struct top *top,
                          const struct report *report)
{
    if (report_is_blank(report)) {
        cli_note("failed: there is no %s to judge", report->type.type);
        return EXIT_FAILURE;
    }

    size_t n_grown = 0;
    if (!gate->is_named && is_too_much(gate, report, report->sums.net)) {
        note_growth(report, "the total", report->sums.before, report->sums.net,
                    report->noise.total);
        n_grown++;
    }
    vec_for_each (row, &top->rows)
        if (is_too_much(gate, report, top_cost(top, row)) && n_grown++ < MAX_LISTED)
            note_growth(report, row->name, top_cost_before(top, row), top_cost(top, row),
                        row->variance);
    if (n_grown > MAX_LISTED)
        cli_note("and %zu more", n_grown - MAX_LISTED);
    cli_note("%s grew by more than %g%% of the base's %s",
             n_grown ? "failed: the above" : "passed: nothing", gate->growth.limit_percent,
             report->type.type);
    return n_grown ? EXIT_FAILURE : EXIT_SUCCESS;
}

static int conclude_growth(const struct growth *growth, const struct report *report)
{
    static const char *const words[] = {"passed", "failed", "cannot judge"};
    static const char *const row_words[] = {"", "regression", "within the noise"};
    for (size_t i = 0; i < growth->rows.count && i < MAX_LISTED; i++) {
        const struct growth_row *row = &growth->rows.items[i];
        char change[32] = "new";
        if (row->before != 0)
            snprintf(change, sizeof change, "%+.0f%%",
                     100 * (double)(row->after - row->before) / (double)row->before);
        if (row->verdict != GROWTH_PASSED && row->after != 0)
            cli_note("%s: %s (%s -> %s) in %s", row_words[row->verdict], change,
                     units_format(row->before, report->type.unit).text,
                     units_format(row->after, report->type.unit).text,
                     shorten_for_sentence(row->name ?: "the total").text);
    }
    if (growth->rows.count > MAX_LISTED)
        cli_note("and %zu more", growth->rows.count - MAX_LISTED);
    cli_note("%s: %s", words[growth->verdict], growth->reason.message);
    return growth->verdict == GROWTH_UNDECIDED ? EXIT_UNDECIDED
                                               : growth->verdict == GROWTH_REGRESSED;
}

int gate_judge(struct gate *gate, const struct top *top, struct report *report,
               struct wick_error *err)
{
    if (gate->kind == GATE_GROWTH && !(growth_judge(&gate->growth, top, report, gate->is_named) &&
                                       (report->more_json = growth_as_json(&gate->growth))))
        return wick_fail_memory(err);
    return WICK_OK;
}

int gate_conclude(struct gate *gate, const struct top *top, const struct report *report)
{
    fflush(stdout); /* The verdict comes after the report, where both go to one log. */
    const int status = gate->kind == GATE_OFF     ? EXIT_SUCCESS
                       : gate->kind == GATE_ABOVE ? conclude_above(gate, top, report)
                                                  : conclude_growth(&gate->growth, report);
    vec_free(&gate->growth.rows);
    return status;
}

int gate_fail(struct gate *gate, const struct wick_error *err)
{
    vec_free(&gate->growth.rows);
    if (gate->kind != GATE_GROWTH)
        return cli_fail(err);
    gate->growth.verdict = GROWTH_UNDECIDED;
    gate->growth.reason = *err;
    if (gate->as_json)
        report_json_print(growth_as_json(&gate->growth), stdout, NULL);
    return gate_conclude(gate, NULL, &(struct report){0});
}
