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

static bool is_too_much(const struct gate *gate, const struct scope *scope, int64_t change)
{
    return (double)change * 100 > gate->limit_percent * (double)scope->total;
}

static void note_growth(const struct scope *scope, const char *name, int64_t before, int64_t change)
{
    cli_note("regression: %s (%s -> %s) in %s", scope_share(scope, change).text,
             units_format(before, scope->type.unit).text,
             units_format(before + change, scope->type.unit).text, name);
}

int gate_judge(const struct gate *gate, const struct top *top, const struct scope *scope)
{
    if (!gate->is_on)
        return EXIT_SUCCESS;
    fflush(stdout); /* The verdict comes after the report, where both go to one log. */
    /* A mistyped filter, or a run that recorded nothing, must not pass for ever. A program may well
     * hold no memory and wait for no lock, but it cannot use no CPU. */
    const bool is_blank = scope->is_filtered ? scope->sums.magnitude == 0
                                             : scope->sums.magnitude == scope->sums.before &&
                                                   strcmp(scope->type.type, "cpu") == 0;
    if (is_blank) {
        cli_note("failed: there is no %s to judge", scope->type.type);
        return EXIT_FAILURE;
    }

    size_t n_grown = 0;
    if (!gate->spares_total && is_too_much(gate, scope, scope->sums.net)) {
        note_growth(scope, "the total", scope->sums.before, scope->sums.net);
        n_grown++;
    }
    vec_for_each (row, &top->rows)
        if (is_too_much(gate, scope, top_cost(top, row)) && n_grown++ < MAX_LISTED)
            note_growth(scope, row->name, top_cost_before(top, row), top_cost(top, row));
    if (n_grown > MAX_LISTED)
        cli_note("and %zu more", n_grown - MAX_LISTED);
    cli_note("%s grew by more than %g%% of the base's %s",
             n_grown ? "failed: the above" : "passed: nothing", gate->limit_percent,
             scope->type.type);
    return n_grown ? EXIT_FAILURE : EXIT_SUCCESS;
}
