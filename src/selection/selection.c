#include "selection/selection.h"

#include "base/datetime.h"
#include "binaries/symbolize.h"
#include "input/url.h"
#include "profile/filter/system_code.h"
#include "report/wrappers.h"
#include "selection/builds.h"

#include <sys/param.h>

#define warn(selection, ...) input_warn(&(selection)->options, NULL, __VA_ARGS__)

int selection_read(const struct selection *selection, const input_vec *inputs,
                   const struct input_options *options, struct input_sum *sum,
                   struct wick_error *err)
{
    const int status = inputs_add_up(inputs, options, sum, err);
    if (status != WICK_OK || selection->keeps_missing_names)
        return status;
    return symbolize_profile(&sum->profile, NULL, err);
}

int selection_read_side(const struct selection *selection, bool is_base, struct input_sum *sum,
                        struct wick_error *err)
{
    *sum = (struct input_sum){0};
    struct input_options options = selection->options;
    const bool reads_bases = is_base && selection->n_bases > 0;
    if (is_base) {
        options.has_period = selection->has_base_period;
        options.period = selection->base_period;
        options.tid = reads_bases ? 0 : options.tid;
    }
    input_vec inputs = {0};
    const int status =
        inputs_open(&inputs, reads_bases ? selection->bases : selection->inputs,
                    reads_bases ? selection->n_bases : selection->n_inputs, &options, err)
            ?: selection_read(selection, &inputs, &options, sum, err);
    inputs_close(&inputs);
    if (status != WICK_OK && is_base && selection->has_base_period)
        error_prefix(err, "the base");
    return status;
}

bool selection_has_filter(const struct selection *selection)
{
    const struct wick_filter *const filter = &selection->filter;
    return filter->focus || filter->ignore || filter->hide || filter->show || filter->n_labels > 0;
}

/* Wrappers go last, so that a filter can name one, and hiding a function can uncover one. */
int selection_filter(const struct selection *selection, struct wick_profile *profile,
                     struct filter_outcome *outcome, struct wick_error *err)
{
    *outcome = (struct filter_outcome){0};
    if (!selection_has_filter(selection) && !selection->skips_allocators && !selection->is_own)
        return WICK_OK;
    int status = wick_profile_apply_drop_frames(profile, err);
    if (status == WICK_ERR_MEMORY)
        return status;
    if (status != WICK_OK)
        warn(selection, "the profile's drop_frames was not applied: %s", err->message);

    if (selection->filter.n_labels > 0)
        outcome->keys = label_keys_describe(profile);
    status = wick_profile_filter(profile, &selection->filter, &outcome->unmatched, err);
    outcome->is_empty = selection_has_filter(selection) && profile->samples.count == 0;
    if (status == WICK_OK && selection->is_own)
        status = system_code_remove(profile, err);
    return status == WICK_OK && selection->skips_allocators ? wrappers_skip(profile, err) : status;
}

void selection_explain(const struct selection *selection, const struct filter_outcome *outcome)
{
    const unsigned unmatched = outcome->unmatched;
    if (unmatched & WICK_FILTER_FOCUS)
        warn(selection, "--focus '%s' matches nothing", selection->filter.focus);
    if (unmatched & WICK_FILTER_IGNORE)
        warn(selection, "--ignore '%s' matches nothing", selection->filter.ignore);
    if (unmatched & WICK_FILTER_HIDE)
        warn(selection, "--hide '%s' matches nothing", selection->filter.hide);
    if (unmatched & WICK_FILTER_SHOW)
        warn(selection, "--show '%s' matches nothing", selection->filter.show);
    if (unmatched & WICK_FILTER_LABELS)
        warn(selection, "--label matches nothing; %s", outcome->keys.text);
    if (outcome->is_empty && !unmatched)
        warn(selection, "the filters leave no samples");
}

/* What each sample type of the profile was multiplied by, to give the difference. */
static void find_scales(const struct wick_profile *profile, const struct wick_profile *base,
                        const struct wick_profile *difference, double *scales)
{
    for (size_t i = 0; i < difference->types.count; i++) {
        double totals[2] = {0};
        for (size_t side = 0, type; side < 2; side++) {
            const struct wick_profile *const one = side ? base : profile;
            if (wick_profile_find_sample_type(one, difference->types.items[i].type, &type, NULL) ==
                WICK_OK)
                totals[side] = values_total(one, type) *
                               (double)(units_time_scale(one->types.items[type].unit) ?: 1);
        }
        scales[i] = totals[0] > 0 && totals[1] > 0 ? totals[1] / totals[0] : 1;
    }
}

/* Two periods of one input invite two mistakes. */
static void check_periods(const struct selection *selection, struct period extent,
                          const struct wick_profile *profile, const struct input_sum *base)
{
    const int64_t shared_ns = period_length_ns(period_overlap(extent, base->extent));
    if (selection->n_bases == 0 && !period_gap_is_slight(shared_ns, extent, base->extent))
        warn(selection, "the two periods share %s, which counts on both sides",
             units_format(shared_ns, "nanoseconds").text);
    const int64_t own_ns = profile->numbers[WICK_PROFILE_DURATION_NS];
    const int64_t base_ns = base->profile->numbers[WICK_PROFILE_DURATION_NS];
    if (!selection->normalizes && own_ns > 0 && base_ns > 0 &&
        llabs(own_ns - base_ns) > MAX(own_ns, base_ns) / 20)
        warn(selection, "the base covers %s and this covers %s; --normalize compares shares",
             units_format(base_ns, "nanoseconds").text, units_format(own_ns, "nanoseconds").text);
}

static int compare(const struct selection *selection, struct period extent,
                   struct wick_profile **profile, double *scales, struct wick_error *err)
{
    struct input_sum base;
    struct wick_profile *difference = NULL;
    size_t n_joined = 0;
    int status = selection_read_side(selection, true, &base, err)
                     ?: builds_reconcile(*profile, base.profile, &n_joined, err);
    if (status == WICK_OK && selection->has_base_period)
        check_periods(selection, extent, *profile, &base);
    const unsigned flags =
        WICK_SUBTRACT_KEEP_BASE | (selection->normalizes ? WICK_SUBTRACT_NORMALIZE : 0);
    if (status == WICK_OK &&
        (status = wick_profile_subtract(*profile, base.profile, flags, &difference, err)))
        error_prefix(err, "cannot compare with the base");
    if (status == WICK_OK && selection->normalizes)
        find_scales(*profile, base.profile, difference, scales);
    if (n_joined > 0)
        wick_profile_add_comment(difference,
                                 "the builds differ, so each binary's functions with no "
                                 "symbol are compared as one, [BINARY]");
    wick_profile_free(base.profile);
    wick_profile_free(*profile);
    *profile = difference;
    return status;
}

int selection_load(const struct selection *selection, struct report *report, struct wick_error *err)
{
    struct input_sum sum;
    int status = selection_read_side(selection, false, &sum, err);
    *report = (struct report){.profile = sum.profile,
                              .n_profiles = sum.n_profiles,
                              .format = sum.format,
                              .is_filtered = selection_has_filter(selection),
                              .skips_allocators = selection->skips_allocators,
                              .is_own = selection->is_own};
    double scales[WICK_PROFILE_MAX_SAMPLE_TYPES];
    const bool is_scaled = selection_has_base(selection) && selection->normalizes;
    if (status == WICK_OK && selection_has_base(selection))
        status = compare(selection, sum.extent, &report->profile, scales, err);
    size_t type = 0;
    if (status == WICK_OK)
        status = wick_profile_find_sample_type(report->profile, selection->options.type, &type, err)
                     ?: sums_take(&report->sums, report->profile, type, err);
    if (status != WICK_OK)
        return status;
    report->type = report->profile->types.items[type];
    report->total = sums_whole(report->sums);
    report->is_comparison = selection_has_base(selection) || report->sums.before != 0;

    struct filter_outcome outcome;
    status = selection_filter(selection, report->profile, &outcome, err);
    if (status == WICK_OK && report->is_filtered) {
        selection_explain(selection, &outcome);
        status = sums_take(&report->sums, report->profile, type, err);
    }
    if (status == WICK_OK &&
        !noise_measure(&report->noise, report->profile, type, is_scaled ? scales : NULL))
        return wick_fail_memory(err);
    return status;
}

static struct source_title describe_period(struct period period)
{
    const bool has_start = period.since_ns > 0, has_end = period.until_ns < INT64_MAX;
    struct source_title title;
    snprintf(title.text, sizeof title.text, "the period%s%s%s%s", has_start ? " from " : "",
             has_start ? datetime_format_ms(period.since_ns).text : "", has_end ? " until " : "",
             has_end ? datetime_format_ms(MAX(period.until_ns, 0)).text : "");
    return title;
}

struct source_title selection_title(const struct selection *selection, bool is_base)
{
    if (is_base && selection->n_bases == 0 && selection->has_base_period)
        return describe_period(selection->base_period);
    const size_t count = is_base ? selection->n_bases : selection->n_inputs;
    input_vec newest = {0};
    const bool is_run = count == 0 && !is_base &&
                        inputs_open(&newest, NULL, 0, &selection->options, NULL) == WICK_OK;
    const char *const name = count > 0 ? *(is_base ? selection->bases : selection->inputs)
                             : is_run  ? newest.items[0].sources.items[0].name
                             : is_base ? ""
                                       : "wick";
    struct source_title path = source_title(name);
    char *end = is_run ? basename(path.text) : strchr(path.text, '\0');
    for (*end = '\0'; end > path.text + 1 && end[-1] == '/';)
        *--end = '\0';

    const char *const shown = url_is(name) ? path.text : basename(path.text);
    struct source_title title;
    const int room = (int)sizeof title.text - 32;
    if (count > 1)
        snprintf(title.text, sizeof title.text, "%.*s and %zu more", room, shown, count - 1);
    else
        snprintf(title.text, sizeof title.text, "%s", shown);
    inputs_close(&newest);
    return title;
}

static void append_option(struct source_title *text, const char *option, const char *value)
{
    const size_t used = strlen(text->text);
    if (value)
        snprintf(text->text + used, sizeof text->text - used, "%s--%s%s%s", used ? " " : "", option,
                 *value ? " " : "", value);
}

struct source_title selection_filter_text(const struct selection *selection)
{
    struct source_title text = {""};
    append_option(&text, "focus", selection->filter.focus);
    append_option(&text, "ignore", selection->filter.ignore);
    append_option(&text, "hide", selection->filter.hide);
    append_option(&text, "show", selection->filter.show);
    append_option(&text, "own", selection->is_own ? "" : NULL);
    for (size_t i = 0; i < selection->filter.n_labels; i++)
        append_option(&text, "label", selection->filter.labels[i]);
    char tid[16];
    snprintf(tid, sizeof tid, "%d", selection->options.tid);
    append_option(&text, "tid", selection->options.tid ? tid : NULL);
    append_option(&text, "skip-allocators", selection->skips_allocators ? "" : NULL);
    return text;
}
