#include "report/growth.h"

#include "base/error.h"
#include "report/print/shorten.h"

#include <math.h>

/* A row that seems to have grown, and is this much of the base, cannot be passed over. */
#define NOTABLE_SHARE 0.05
/* Smaller rows differ between runs of one build by more than sampling explains. */
#define LEAST_SHARE 0.02

struct judge {
    struct growth *growth;
    const struct report *report;
    double n_errors; /* That a change must be. */
};

/* As many errors as chance exceeds in any of the rows, as often as it exceeds two in one. */
static double errors_for(size_t n_rows)
{
    double n_errors = 2;
    while (erfc(n_errors / M_SQRT2) * (double)n_rows > erfc(2 / M_SQRT2))
        n_errors += 0.05;
    return n_errors + 1e-6; /* Rounding must not decide four samples against none. */
}

static double allowed_growth(const struct judge *judge, int64_t before)
{
    return judge->growth->limit_percent * (double)before / 100;
}

static struct growth_row judge_row(const struct judge *judge, const char *name, int64_t before,
                                   int64_t change, struct variance variance)
{
    struct growth_row row = {name, before, before + change,
                             noise_error(&judge->report->noise, variance), GROWTH_UNDECIDED};
    const double allowed = allowed_growth(judge, before), noise = judge->n_errors * row.error;
    if ((double)change > allowed && (double)change > noise)
        row.verdict = GROWTH_REGRESSED;
    else if (noise <= allowed || (double)change + noise <= allowed ||
             judge->growth->limit_percent == 0)
        row.verdict = GROWTH_PASSED;
    return row;
}

static void conclude(struct growth *growth, enum growth_verdict verdict, const char *text)
{
    growth->verdict = verdict;
    error_set(&growth->reason, WICK_OK, "%s", text);
}

static void explain(struct growth *growth, const struct report *report, const char *name)
{
    const struct short_name subject = shorten_for_sentence(name);
    if (growth->verdict == GROWTH_UNDECIDED)
        error_set(
            &growth->reason, WICK_OK,
            "there are too few samples to tell whether %.200s grew by %g%%; %s would settle it",
            subject.text, growth->limit_percent, sampling_remedy(&report->noise.sampling));
    else
        error_set(&growth->reason, WICK_OK, "%.200s %s by more than %g%% of its own %s",
                  subject.text, growth->verdict == GROWTH_REGRESSED ? "grew" : "did not grow",
                  growth->limit_percent, report->type.type);
}

/* A function that takes no time at all has been renamed or inlined, and would pass for ever. */
static bool judge_named(struct judge *judge, const struct top *top)
{
    struct growth *const growth = judge->growth;
    const struct top_row *named = top->rows.items;
    struct growth_row row = judge_row(judge, named->name, top_cost_before(top, named),
                                      top_cost(top, named), named->variance);
    const bool is_time = strcmp(top->type, "cpu") == 0 || strcmp(top->type, "wall") == 0;
    const bool is_gone = row.after == 0 && (is_time || row.before == 0);
    growth->verdict = row.verdict = is_gone ? GROWTH_UNDECIDED : row.verdict;
    explain(growth, judge->report, row.name);
    if (is_gone)
        error_set(&growth->reason, WICK_OK, "%.200s has no %s in the new profile%s", row.name,
                  top->type, row.before == 0 ? ", nor in the base" : ": was it renamed?");
    return vec_push(&growth->rows, row);
}

static bool is_notable(const struct judge *judge, const struct growth_row *row)
{
    return row->verdict == GROWTH_UNDECIDED &&
           (double)(row->after - row->before) > allowed_growth(judge, row->before) &&
           (double)row->after >= NOTABLE_SHARE * (double)judge->report->sums.before;
}

static int compare_rows(const void *left, const void *right)
{
    const struct growth_row *a = left, *b = right;
    const int64_t a_change = a->after - a->before, b_change = b->after - b->before;
    if (a->verdict != b->verdict)
        return a->verdict < b->verdict ? -1 : 1;
    return a_change != b_change ? (a_change > b_change ? -1 : 1)
                                : strcmp(a->name ?: "", b->name ?: "");
}

static bool judge_all(struct judge *judge, const struct top *top)
{
    struct growth *const growth = judge->growth;
    const struct report *report = judge->report;
    size_t n_rows = 0, n_small = 0;
    for (uint32_t i = 0; i < top->tallies.count; i++) {
        const struct top_row row = top_row_of(top, i);
        n_rows += top_cost(top, &row) != 0 || top_cost_before(top, &row) != 0;
    }

    const struct growth_row total =
        judge_row(judge, NULL, report->sums.before, report->sums.net, report->noise.total);
    judge->n_errors = errors_for(n_rows);
    bool has_memory = total.verdict == GROWTH_PASSED || vec_push(&growth->rows, total);
    for (uint32_t i = 0; has_memory && i < top->tallies.count; i++) {
        const struct top_row own = top_row_of(top, i);
        const struct growth_row row = judge_row(judge, own.name, top_cost_before(top, &own),
                                                top_cost(top, &own), own.variance);
        if ((row.verdict == GROWTH_REGRESSED &&
             (double)row.after >= LEAST_SHARE * (double)report->sums.before) ||
            is_notable(judge, &row))
            has_memory = vec_push(&growth->rows, row);
        else
            n_small += row.verdict != GROWTH_PASSED;
    }
    if (growth->rows.count > 0) {
        qsort(growth->rows.items, growth->rows.count, sizeof *growth->rows.items, compare_rows);
        const struct growth_row *first = growth->rows.items;
        const bool is_alone = growth->rows.count == 1 || first[1].verdict != first->verdict;
        growth->verdict = first->verdict;
        explain(growth, report, !is_alone ? "each of these" : first->name ?: "the total");
    } else if (n_small > 0) {
        error_set(
            &growth->reason, WICK_OK,
            "nothing grew by more than %g%% of its own %s; %zu of %zu rows are too small to judge",
            growth->limit_percent, report->type.type, n_small, n_rows);
    } else {
        error_set(&growth->reason, WICK_OK, "nothing grew by more than %g%% of its own %s",
                  growth->limit_percent, report->type.type);
    }
    return has_memory;
}

bool growth_judge(struct growth *growth, const struct top *top, const struct report *report,
                  bool is_named)
{
    struct judge judge = {growth, report, errors_for(1)};
    if (report_is_blank(report))
        conclude(growth, GROWTH_UNDECIDED,
                 report->is_filtered ? "the filters leave nothing" : "the new profile is empty");
    else if (report->sums.before == 0 && strcmp(report->type.type, "cpu") == 0)
        conclude(growth, GROWTH_UNDECIDED, "the base is empty");
    else
        return (is_named ? judge_named : judge_all)(&judge, top);
    return true;
}

json_t *growth_as_json(const struct growth *growth)
{
    static const char *const verdicts[] = {"passed", "regressed", "undecided"};
    json_t *rows = json_array();
    vec_for_each (row, &growth->rows)
        rows = report_json_append(
            rows, json_pack("{s:o, s:I, s:I, s:f, s:s}", "name",
                            row->name ? report_json_text(row->name) : json_null(), "before",
                            (json_int_t)row->before, "after", (json_int_t)row->after, "error",
                            row->error, "verdict", verdicts[row->verdict]));
    return json_pack("{s:s, s:o, s:f, s:o}", "verdict", verdicts[growth->verdict], "reason",
                     report_json_text(growth->reason.message), "limit_percent",
                     growth->limit_percent, "judged", rows);
}
