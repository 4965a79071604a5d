#include "cli/read/gate.h"

#include "cli/read/inputs.h"

enum { MAX_LISTED = 10 };

const struct command_option option_fail_above = {
    .name = "fail-above",
    .value = "N%",
    .help = "with --base: exit 1 if a cost grew by more than N% of the base's total",
};

bool gate_take(struct gate *gate, const struct arguments *arguments)
{
    gate->is_on = arguments_text(arguments, &option_fail_above) != NULL;
    if (gate->is_on && !arguments_text(arguments, &option_base)) {
        cli_usage_error(arguments->command, "--fail-above needs --base");
        return false;
    }
    return arguments_percent(arguments, &option_fail_above, &gate->limit_percent);
}

static bool is_too_much(const struct gate *gate, const struct report *report, int64_t change)
{
    return (double)change * 100 > gate->limit_percent * (double)report->total;
}

static void note_growth(const struct report *report, const char *name, int64_t before,
                        int64_t change, struct variance variance)
{
    cli_note("regression: %s (%s -> %s) in %s%s", report_share(report, change).text,
             units_format(before, report->type.unit).text,
             units_format(before + change, report->type.unit).text, name,
             report_is_noise(report, change, variance) ? ", within the noise" : "");
}

int gate_judge(const struct gate *gate, const struct top *top, const struct report *report)
{
    if (!gate->is_on)
        return EXIT_SUCCESS;
    fflush(stdout); /* The verdict comes after the report, where both go to one log. */
    /* A mistyped filter, or a run that recorded nothing, must not pass for ever. A program may well
     * hold no memory and wait for no lock, but it cannot use no CPU. */
    const bool is_blank = report->is_filtered ? report->sums.magnitude == 0
                                              : report->sums.magnitude == report->sums.before &&
                                                    strcmp(report->type.type, "cpu") == 0;
    if (is_blank) {
        cli_note("failed: there is no %s to judge", report->type.type);
        return EXIT_FAILURE;
    }

    size_t n_grown = 0;
    if (!gate->spares_total && is_too_much(gate, report, report->sums.net)) {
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
             n_grown ? "failed: the above" : "passed: nothing", gate->limit_percent,
             report->type.type);
    return n_grown ? EXIT_FAILURE : EXIT_SUCCESS;
}
