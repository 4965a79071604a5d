/* add_up.c: many sources to one profile. */
#include "base/clock.h"
#include "base/datetime.h"
#include "base/error.h"
#include "base/units.h"
#include "input/events.h"
#include "input/snapshots.h"
#include "input/windows.h"
#include "profile/remove.h"

#include <stdio.h>
#include <sys/param.h>

enum { MAX_NAMED_UNREADABLE = 10 };

/* Less than this part of a window is rounding, and the odd lost sample. */
enum { NOTABLE_PARTS = 100 };

struct adder {
    const struct input_options *options;
    struct period period;
    const char *name; /* Of the source in hand. */
    size_t n_done, n_sources;

    struct input_sum sum;       /* Holds the first profile, until there is a second. */
    struct wick_merger *merger; /* NULL until then. */
    size_t most_types;
    bool has_several_inputs;
    struct snapshot_set snapshots; /* They join the sum last, if there are several inputs. */
    int64_t idle_ns;
    bool is_shared; /* A directory has snapshots of runs that overlap. */

    /* Of the windows that the period or the thread cuts. */
    struct period sums; /* From the first to the last of those that counted whole, or zero. */
    double left_out, cut_whole;
    size_t n_without_threads;

    int64_t earliest_ns, latest_ns; /* Of the profiles outside the period. */
    size_t n_unreadable;
    const char *unreadable_name; /* The first. */
    struct wick_error unreadable_cause;
};

static void note_outside(struct adder *adder, int64_t time_ns)
{
    adder->earliest_ns = MIN(adder->earliest_ns, time_ns);
    adder->latest_ns = MAX(adder->latest_ns, time_ns);
}

static void extend(struct period *whole, struct period part)
{
    if (part.since_ns <= 0)
        return;
    whole->since_ns = whole->since_ns ? MIN(whole->since_ns, part.since_ns) : part.since_ns;
    whole->until_ns = MAX(whole->until_ns, part.until_ns);
}

/* Takes over the profile. */
static int add_profile(struct adder *adder, struct wick_profile *profile, const char *format,
                       struct wick_error *err)
{
    struct input_sum *const sum = &adder->sum;
    adder->most_types = MAX(adder->most_types, profile->types.count);
    if (sum->n_profiles++ == 0) {
        sum->profile = profile;
        sum->format = format;
        return WICK_OK;
    }

    int status = WICK_OK;
    if (sum->profile) {
        adder->merger = wick_merger_new();
        status = wick_merger_add(adder->merger, sum->profile, err);
        wick_profile_free(sum->profile);
        sum->profile = NULL;
    }
    if (status == WICK_OK)
        status = wick_merger_add(adder->merger, profile, err);
    if (status != WICK_OK)
        error_prefix(err, "%s", source_title(adder->name).text);
    if (strcmp(format, sum->format) != 0)
        sum->format = "mixed";
    wick_profile_free(profile);
    return status;
}

/* Gives NULL for a directory's file that is left out. */
static int read_source(struct adder *adder, const struct input *input,
                       struct wick_profile **profile, const char **format, struct times *times,
                       struct wick_error *err)
{
    const struct input_options *const options = adder->options;
    *profile = NULL;
    if (adder->n_done > 0 && options->is_cancelled && options->is_cancelled(options->context))
        return wick_fail(err, WICK_ERR_SYSTEM, "cancelled");
    if (options->progress)
        options->progress(options->context, MIN(adder->n_done, adder->n_sources), adder->n_sources);
    adder->n_done++;

    struct wick_error cause;
    const int status = source_load(adder->name, options, profile, format, times, &cause);
    if (status == WICK_OK)
        return WICK_OK;
    if (!input->is_directory || options->is_strict || status == WICK_ERR_MEMORY)
        return wick_fail(err, status, "%s: %s", source_title(adder->name).text, cause.message);

    if (adder->n_unreadable++ == 0) {
        adder->unreadable_name = adder->name;
        adder->unreadable_cause = cause;
    }
    if (adder->n_unreadable <= MAX_NAMED_UNREADABLE &&
        (input->sources.count > 1 || adder->has_several_inputs))
        input_warn(options, adder->name, "left out: %s", cause.message);
    return WICK_OK;
}

/* A source, and what is found out about it. */
struct candidate {
    struct wick_profile *profile;
    struct times times;
    struct period window; /* Its part in the period, once it is cut. */
    bool counts;
};

static int cut(struct adder *adder, struct candidate *candidate, struct wick_error *err)
{
    struct wick_profile *const profile = candidate->profile;
    struct cut_outcome outcome;
    if (!times_cut(&candidate->times, adder->period, adder->options->tid, profile, &outcome) ||
        (remove_zero_samples(profile) && !remove_unused(profile)))
        return wick_fail_memory(err);
    adder->left_out += (double)outcome.left_out;
    adder->cut_whole += (double)outcome.whole;

    struct period window = period_overlap(candidate->times.window, adder->period);
    if (outcome.has_sums) {
        const struct period let_go = {candidate->times.window.since_ns,
                                      candidate->times.kept_since_ns};
        extend(&adder->sums, let_go);
        extend(&window, let_go);
    }
    const bool is_later = period_length_ns(window) == 0;
    candidate->counts = !is_later || profile->samples.count > 0;
    candidate->window = is_later ? (struct period){0} : window;
    profile->numbers[WICK_PROFILE_TIME_NS] = candidate->window.since_ns;
    profile->numbers[WICK_PROFILE_DURATION_NS] = period_length_ns(window);
    return WICK_OK;
}

/* Decides whether a window counts, and leaves in it what does. */
static int fit_to_period(struct adder *adder, struct candidate *candidate, struct wick_error *err)
{
    const struct input_options *const options = adder->options;
    const struct period period = adder->period, window = candidate->window;
    const bool is_within =
        period_holds(period, window.since_ns) && window.until_ns <= period.until_ns;
    const bool may_be_older =
        file_has_intervals(adder->name) && window.since_ns - WINDOWS_REACH_NS < period.since_ns;
    if (options->tid == 0 && is_within && !may_be_older) {
        candidate->counts = true;
        return WICK_OK;
    }
    const int status =
        source_find_times(adder->name, options, candidate->profile, &candidate->times, err);
    /* Of spans that were all fast, there are only sums too. */
    if (status != WICK_OK || candidate->times.events.count > 0)
        return status ?: cut(adder, candidate, err);

    const bool overlaps = window_overlaps(window, period);
    const bool is_empty = candidate->profile->samples.count == 0;
    const int64_t outside_ns =
        period_length_ns(window) - period_length_ns(period_overlap(window, period));
    candidate->counts = overlaps && (options->tid == 0 || is_empty);
    adder->n_without_threads += overlaps && !candidate->counts;
    if (candidate->counts && is_empty) {
        candidate->window = period_overlap(window, period);
        candidate->profile->numbers[WICK_PROFILE_DURATION_NS] -= outside_ns;
    } else if (candidate->counts && !period_gap_is_slight(outside_ns, window, period)) {
        extend(&adder->sums, window);
    }
    return WICK_OK;
}

static int judge(struct adder *adder, const struct input *input, const struct source *source,
                 struct candidate *candidate, struct wick_error *err)
{
    const struct input_options *const options = adder->options;
    struct period *const window = &candidate->window;
    *window =
        candidate->times.is_known ? candidate->times.window : window_of_profile(candidate->profile);
    if (source->has_time_in_name)
        *window = (struct period){
            source->time_ns,
            source->time_ns + MIN(period_length_ns(*window), INT64_MAX - MAX(source->time_ns, 0))};
    const int64_t start_ns = window->since_ns;
    if (start_ns <= 0 && (options->has_period || options->has_starts)) {
        input_warn(options, adder->name, "left out, since it does not say when it was recorded");
        return WICK_OK;
    }
    int status = WICK_OK;
    if (input->is_snapshot && source->has_time_in_name && options->tid == 0)
        candidate->counts = true; /* It was chosen by its name. */
    else if (period_holds(input_starts(options), start_ns))
        status = fit_to_period(adder, candidate, err);
    if (!candidate->counts)
        note_outside(adder, start_ns);
    return status;
}

static int add_source(struct adder *adder, const struct input *input, const struct source *source,
                      bool *is_added, struct wick_error *err)
{
    struct candidate candidate = {0};
    const char *format = "";
    int status = read_source(adder, input, &candidate.profile, &format, &candidate.times, err);
    struct wick_profile *const profile = candidate.profile;
    if (profile)
        status = judge(adder, input, source, &candidate, err);
    adder->sum.has_own_times |= candidate.times.is_known && strcmp(format, "pprof") != 0;
    vec_free(&candidate.times.events);
    if (!(*is_added = status == WICK_OK && profile && candidate.counts)) {
        wick_profile_free(profile);
        return status;
    }
    if (adder->has_several_inputs && snapshot_is_traceable(source->name, profile))
        return snapshot_set_add(&adder->snapshots, source->name, format, profile)
                   ? WICK_OK
                   : wick_fail_memory(err);
    extend(&adder->sum.extent, candidate.window);
    return add_profile(adder, profile, format, err);
}

static int add_windows(struct adder *adder, const struct input *input, struct wick_error *err)
{
    const struct period starts = windows_reaching(input, adder->options);
    int status = WICK_OK;
    for (size_t i = 0; status == WICK_OK && i < input->sources.count; i++) {
        const struct source *const source = &input->sources.items[i];
        bool is_added;
        adder->name = source->name;
        if (!source->has_time_in_name || period_holds(starts, source->time_ns)) {
            status = add_source(adder, input, source, &is_added, err);
        } else {
            note_outside(adder, source->time_ns);
            adder->n_sources--;
        }
    }
    period_vec idle = {0};
    if (status == WICK_OK && !windows_find_idle(input, adder->options, &idle))
        status = wick_fail_memory(err);
    vec_for_each (window, &idle) {
        extend(&adder->sum.extent, *window);
        adder->idle_ns += MIN(period_length_ns(*window), INT64_MAX - adder->idle_ns);
    }
    adder->sum.n_idle += idle.count;
    vec_free(&idle);
    return status;
}

/* The last snapshot of the period: the newest, or the one that ends the period's last window. */
static size_t count_snapshots_in_time(struct adder *adder, const struct input *input)
{
    const struct source *const files = input->sources.items;
    if (adder->period.until_ns == INT64_MAX)
        return (size_t)(snapshots_find_newest(input, &adder->is_shared) - files) + 1;
    size_t count = 0;
    while (count < input->sources.count &&
           (!files[count].has_time_in_name || files[count].time_ns < adder->period.until_ns ||
            windows_start_of_snapshot(input, &files[count]) < adder->period.until_ns))
        count++;
    return count;
}

/* A snapshot holds until the next, since an unchanged one is not stored again. */
static int add_snapshot(struct adder *adder, const struct input *input, struct wick_error *err)
{
    const size_t count = count_snapshots_in_time(adder, input);
    for (size_t i = count; i < input->sources.count; i++)
        note_outside(adder, input->sources.items[i].time_ns); /* For the error, if there is none. */
    int status = WICK_OK;
    bool is_added = false;
    for (size_t i = count; status == WICK_OK && !is_added && i-- > 0;) {
        const struct source *const source = &input->sources.items[i];
        adder->name = source->name;
        status = add_source(adder, input, source, &is_added, err);
        if (is_added && source->has_time_in_name && source->time_ns < adder->period.since_ns)
            input_warn(adder->options, source->name,
                       "stored before that period, and still the latest in it");
        else if (is_added && source->has_time_in_name &&
                 source->time_ns - NS_PER_SECOND > adder->period.until_ns)
            input_warn(adder->options, source->name,
                       "taken %s after that period, as its last window ended",
                       units_format(source->time_ns - adder->period.until_ns, "nanoseconds").text);
    }
    return status;
}

static int add_kept_snapshots(struct adder *adder, struct wick_error *err)
{
    const size_t n_replaced = adder->snapshots.n_replaced;
    if (n_replaced > 0)
        input_warn(adder->options, NULL,
                   "of snapshots of one process only the newest counts, so %zu older %s left out",
                   n_replaced, n_replaced == 1 ? "one is" : "ones are");
    if (snapshot_set_spans_time(&adder->snapshots))
        input_warn(adder->options, NULL,
                   "some processes are only in older snapshots, and may have ended; name the "
                   "directory for the latest state alone");
    int status = WICK_OK;
    for (size_t i = 0; status == WICK_OK && i < adder->snapshots.kept.count; i++) {
        struct snapshot *const snapshot = &adder->snapshots.kept.items[i];
        adder->name = snapshot->name;
        extend(&adder->sum.extent, (struct period){snapshot->time_ns, snapshot->time_ns});
        status = add_profile(adder, snapshot->profile, snapshot->format, err);
        snapshot->profile = NULL;
    }
    return status;
}

/* For a period that was recorded and has nothing to show: any window, emptied, has the types. */
static void take_empty_window(struct input_sum *sum, const input_vec *inputs)
{
    const struct input *const input = inputs->items;
    for (size_t i = 0;
         !sum->profile && input->is_directory && !input->is_snapshot && i < input->sources.count;
         i++)
        source_read(input->sources.items[i].name, &sum->profile, NULL);
    if (!sum->profile)
        return;
    struct wick_profile *const window = sum->profile;
    window->samples.count = window->values.count = window->frames.count = window->labels.count = 0;
    window->mappings.count = window->locations.count = window->lines.count = 0;
    window->functions.count = window->comments.count = 0;
    window->numbers[WICK_PROFILE_DURATION_NS] = 0;
    profile_drop_indexes(window);
    sum->format = "pprof";
}

static int fail_with_nothing(const struct adder *adder, struct wick_error *err)
{
    if (adder->n_unreadable > 0)
        return wick_fail(err, adder->unreadable_cause.code, "%s: %s", adder->unreadable_name,
                         adder->unreadable_cause.message);
    if (adder->n_without_threads > 0)
        return wick_fail(err, WICK_ERR_NOT_FOUND,
                         "there are only sums, which do not tell threads apart by id; "
                         "--label thread=NAME does so by name");
    if (adder->earliest_ns > adder->latest_ns)
        return wick_fail(err, WICK_ERR_NOT_FOUND, "no profile starts in that period");
    return wick_fail(err, WICK_ERR_NOT_FOUND,
                     "no profile starts in that period or reaches into it; the first starts at %s "
                     "and the last at %s",
                     datetime_format(adder->earliest_ns).text,
                     datetime_format(adder->latest_ns).text);
}

static void add_note(const struct adder *adder, const char *note)
{
    wick_profile_add_comment(adder->sum.profile, note);
    if (adder->options->hides_comments)
        input_warn(adder->options, NULL, "%s", note);
}

/* Says where the sum is not just what was asked for. */
static void explain_cuts(const struct adder *adder)
{
    const struct period period = adder->period;
    char note[256];
    if (adder->sums.since_ns > 0) {
        const bool is_early = adder->sums.since_ns < period.since_ns;
        const bool is_late = adder->sums.until_ns > period.until_ns;
        snprintf(
            note, sizeof note,
            "Only sums were kept there, so the windows that overlap the period count whole: this "
            "%s%s%s%s%s.",
            is_early ? "starts at " : "",
            is_early ? datetime_format_ms(adder->sums.since_ns).text : "",
            is_early && is_late ? " and " : "", is_late ? "ends at " : "",
            is_late ? datetime_format_ms(adder->sums.until_ns).text : "");
        if (is_early || is_late)
            add_note(adder, note);
    }
    if (adder->left_out > adder->cut_whole / NOTABLE_PARTS) {
        snprintf(note, sizeof note,
                 "In the windows that were cut, %.0f%% of the total has no time and is left out: "
                 "spans under 1ms, waits and spans that came too fast, or lost samples.",
                 100 * adder->left_out / adder->cut_whole);
        add_note(adder, note);
    }
    if (adder->n_without_threads > 0) {
        snprintf(note, sizeof note,
                 "Windows that have only sums, and no thread ids, are left out: %zu.",
                 adder->n_without_threads);
        add_note(adder, note);
    }
}

static int finish(struct adder *adder, const input_vec *inputs, struct wick_error *err)
{
    struct input_sum *const sum = &adder->sum;
    if (sum->n_profiles == 0 && sum->n_idle + adder->n_unreadable > 0)
        take_empty_window(sum, inputs);
    const int status = adder->merger  ? wick_merger_take(adder->merger, &sum->profile, err)
                       : sum->profile ? WICK_OK
                                      : fail_with_nothing(adder, err);
    if (status != WICK_OK)
        return status;
    if (sum->profile->types.count < adder->most_types)
        input_warn(adder->options, NULL,
                   "the inputs' sample types differ; only those that all of them have are kept");

    int64_t *const numbers = sum->profile->numbers;
    if (sum->n_idle > 0 || sum->n_profiles == 0) {
        numbers[WICK_PROFILE_TIME_NS] = sum->extent.since_ns;
        numbers[WICK_PROFILE_DURATION_NS] =
            MIN(numbers[WICK_PROFILE_DURATION_NS], INT64_MAX - adder->idle_ns) + adder->idle_ns;
    }
    explain_cuts(adder);
    if (adder->is_shared)
        wick_profile_add_comment(
            sum->profile, "Several runs share the directory, and this is the snapshot of one. "
                          "Name the files to add them up.");
    if (adder->n_unreadable > 0) {
        char comment[2048];
        snprintf(comment, sizeof comment, "%zu %s %s: %s", adder->n_unreadable,
                 adder->n_unreadable == 1 ? "window is left out:" : "windows are left out, such as",
                 basename(adder->unreadable_name), adder->unreadable_cause.message);
        wick_profile_add_comment(sum->profile, comment);
        if (adder->n_unreadable > MAX_NAMED_UNREADABLE)
            input_warn(adder->options, NULL, "%s", comment);
    }
    return WICK_OK;
}

int inputs_add_up(const input_vec *inputs, const struct input_options *options,
                  struct input_sum *sum, struct wick_error *err)
{
    struct adder adder = {.options = options,
                          .period = input_period(options),
                          .has_several_inputs = inputs->count > 1,
                          .earliest_ns = INT64_MAX,
                          .latest_ns = INT64_MIN};
    vec_for_each (input, inputs)
        adder.n_sources += input->is_snapshot ? 1 : input->sources.count;

    int status = WICK_OK;
    for (size_t i = 0; status == WICK_OK && i < inputs->count; i++)
        status = (inputs->items[i].is_snapshot ? add_snapshot
                                               : add_windows)(&adder, &inputs->items[i], err);
    if (options->finished)
        options->finished(options->context);
    if (status == WICK_OK)
        status = add_kept_snapshots(&adder, err) ?: finish(&adder, inputs, err);
    if (status != WICK_OK)
        wick_profile_free(adder.sum.profile);
    *sum = status == WICK_OK ? adder.sum : (struct input_sum){0};
    wick_merger_free(adder.merger);
    snapshot_set_free(&adder.snapshots);
    return status;
}

int input_add_up(const char *const *names, size_t count, const struct input_options *options,
                 struct input_sum *sum, struct wick_error *err)
{
    *sum = (struct input_sum){0};
    input_vec inputs = {0};
    const int status = inputs_open(&inputs, names, count, options, err)
                           ?: inputs_add_up(&inputs, options, sum, err);
    inputs_close(&inputs);
    return status;
}
