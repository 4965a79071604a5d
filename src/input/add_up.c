/* add_up.c: many sources to one profile. */
#include "base/datetime.h"
#include "base/error.h"
#include "input/snapshots.h"
#include "input/windows.h"
#include "profile/model.h"

#include <stdio.h>
#include <sys/param.h>

enum { MAX_NAMED_UNREADABLE = 10 };

struct adder {
    const struct input_options *options;
    int64_t since_ns, until_ns;
    const char *name; /* Of the source in hand. */
    size_t n_done, n_sources;

    struct input_sum sum;       /* Holds the first profile, until there is a second. */
    struct wick_merger *merger; /* NULL until then. */
    size_t most_types;
    bool has_several_inputs;
    struct snapshot_set snapshots; /* They join the sum last, if there are several inputs. */
    int64_t idle_ns;
    bool is_shared; /* A directory has snapshots of runs that overlap. */

    int64_t earliest_ns, latest_ns; /* Of the profiles outside the period. */
    size_t n_unreadable;
    const char *unreadable_name; /* The first. */
    struct wick_error unreadable_cause;
};

static void warn(const struct adder *adder, const char *message)
{
    if (adder->options->warn)
        adder->options->warn(adder->options->context, message);
}

static void warn_of_source(void *context, const char *message)
{
    const struct adder *const adder = context;
    char line[2048];
    snprintf(line, sizeof line, "%s: %s", source_title(adder->name).text, message);
    warn(adder, line);
}

static bool is_in_period(struct adder *adder, int64_t time_ns)
{
    if (!adder->options->has_period)
        return true;
    if (time_ns == 0) {
        warn_of_source(adder, "left out, since it does not say when it was recorded");
        return false;
    }
    if (time_ns >= adder->since_ns && time_ns < adder->until_ns)
        return true;
    adder->earliest_ns = MIN(adder->earliest_ns, time_ns);
    adder->latest_ns = MAX(adder->latest_ns, time_ns);
    return false;
}

static void extend(struct input_sum *sum, struct window window)
{
    int64_t end_ns;
    if (window.start_ns <= 0 ||
        __builtin_add_overflow(window.start_ns, window.duration_ns, &end_ns))
        return;
    sum->start_ns = sum->start_ns ? MIN(sum->start_ns, window.start_ns) : window.start_ns;
    sum->end_ns = MAX(sum->end_ns, end_ns);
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
                       struct wick_profile **profile, const char **format, struct wick_error *err)
{
    const struct input_options *const options = adder->options;
    *profile = NULL;
    if (adder->n_done > 0 && options->is_cancelled && options->is_cancelled(options->context))
        return wick_fail(err, WICK_ERR_SYSTEM, "cancelled");
    if (options->progress)
        options->progress(options->context, MIN(adder->n_done, adder->n_sources), adder->n_sources);
    adder->n_done++;

    const struct wick_read_options reading = {sizeof reading, warn_of_source, adder};
    struct wick_error cause;
    byte_vec bytes = {0};
    const int status =
        source_read_bytes(adder->name, options, &bytes, &cause)
            ?: source_parse(bytes.items, bytes.count, &reading, profile, format, &cause);
    vec_free(&bytes);
    if (status == WICK_OK)
        return WICK_OK;
    if (!input->is_directory || options->is_strict || status == WICK_ERR_MEMORY)
        return wick_fail(err, status, "%s: %s", source_title(adder->name).text, cause.message);

    if (adder->n_unreadable++ == 0) {
        adder->unreadable_name = adder->name;
        adder->unreadable_cause = cause;
    }
    error_prefix(&cause, "left out");
    if (adder->n_unreadable <= MAX_NAMED_UNREADABLE &&
        (input->sources.count > 1 || adder->has_several_inputs))
        warn_of_source(adder, cause.message);
    return WICK_OK;
}

/* Its name, if that gives a time, is known to be in the period. */
static int add_source(struct adder *adder, const struct input *input, const struct source *source,
                      bool *is_added, struct wick_error *err)
{
    struct wick_profile *profile;
    const char *format = "";
    const int status = read_source(adder, input, &profile, &format, err);
    if (!profile)
        return status;
    const struct window window = {source->has_time_in_name ? source->time_ns
                                                           : profile->numbers[WICK_PROFILE_TIME_NS],
                                  profile->numbers[WICK_PROFILE_DURATION_NS]};
    if (!(*is_added = source->has_time_in_name || is_in_period(adder, window.start_ns))) {
        wick_profile_free(profile);
        return WICK_OK;
    }
    if (adder->has_several_inputs && snapshot_is_traceable(source->name, profile))
        return snapshot_set_add(&adder->snapshots, source->name, format, profile)
                   ? WICK_OK
                   : wick_fail_memory(err);
    extend(&adder->sum, window);
    return add_profile(adder, profile, format, err);
}

static int add_windows(struct adder *adder, const struct input *input, struct wick_error *err)
{
    int status = WICK_OK;
    for (size_t i = 0; status == WICK_OK && i < input->sources.count; i++) {
        const struct source *const source = &input->sources.items[i];
        bool is_added;
        adder->name = source->name;
        if (!source->has_time_in_name || is_in_period(adder, source->time_ns))
            status = add_source(adder, input, source, &is_added, err);
        else
            adder->n_sources--;
    }
    window_vec idle = {0};
    if (status == WICK_OK && !windows_find_idle(input, adder->since_ns, adder->until_ns, &idle))
        status = wick_fail_memory(err);
    vec_for_each (window, &idle) {
        extend(&adder->sum, *window);
        adder->idle_ns += MIN(window->duration_ns, INT64_MAX - adder->idle_ns);
    }
    adder->sum.n_idle += idle.count;
    vec_free(&idle);
    return status;
}

/* The last snapshot of the period: the newest, or the one that ends the period's last window. */
static size_t count_snapshots_in_time(struct adder *adder, const struct input *input)
{
    const struct source *const files = input->sources.items;
    if (adder->until_ns == INT64_MAX)
        return (size_t)(snapshots_find_newest(input, &adder->is_shared) - files) + 1;
    size_t count = 0;
    while (count < input->sources.count &&
           (!files[count].has_time_in_name || files[count].time_ns < adder->until_ns ||
            windows_start_of_snapshot(input, &files[count]) < adder->until_ns))
        count++;
    return count;
}

/* A snapshot holds until the next, since an unchanged one is not stored again. */
static int add_snapshot(struct adder *adder, const struct input *input, struct wick_error *err)
{
    const size_t count = count_snapshots_in_time(adder, input);
    for (size_t i = count; i < input->sources.count; i++)
        is_in_period(adder, input->sources.items[i].time_ns); /* For the error, if there is none. */
    int status = WICK_OK;
    bool is_added = false;
    for (size_t i = count; status == WICK_OK && !is_added && i-- > 0;) {
        const struct source *const source = &input->sources.items[i];
        adder->name = source->name;
        status = add_source(adder, input, source, &is_added, err);
        if (is_added && source->has_time_in_name && source->time_ns < adder->since_ns)
            warn_of_source(adder, "stored before that period, and still the latest in it");
    }
    return status;
}

static int add_kept_snapshots(struct adder *adder, struct wick_error *err)
{
    const size_t n_replaced = adder->snapshots.n_replaced;
    char message[128];
    snprintf(message, sizeof message,
             "of snapshots of one process only the newest counts, so %zu older %s left out",
             n_replaced, n_replaced == 1 ? "one is" : "ones are");
    if (n_replaced > 0)
        warn(adder, message);
    if (snapshot_set_spans_time(&adder->snapshots))
        warn(adder, "some processes are only in older snapshots, and may have ended; name the "
                    "directory for the latest state alone");
    int status = WICK_OK;
    for (size_t i = 0; status == WICK_OK && i < adder->snapshots.kept.count; i++) {
        struct snapshot *const snapshot = &adder->snapshots.kept.items[i];
        adder->name = snapshot->name;
        extend(&adder->sum, (struct window){snapshot->time_ns, 0});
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
    if (adder->earliest_ns > adder->latest_ns)
        return wick_fail(err, WICK_ERR_NOT_FOUND, "no profile starts in that period");
    return wick_fail(err, WICK_ERR_NOT_FOUND,
                     "no profile starts in that period; the first starts at %s and the last at %s",
                     datetime_format(adder->earliest_ns).text,
                     datetime_format(adder->latest_ns).text);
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
        warn(adder, "the inputs' sample types differ; only those that all of them have are kept");

    int64_t *const numbers = sum->profile->numbers;
    if (sum->n_idle > 0 || sum->n_profiles == 0) {
        numbers[WICK_PROFILE_TIME_NS] = sum->start_ns;
        numbers[WICK_PROFILE_DURATION_NS] =
            MIN(numbers[WICK_PROFILE_DURATION_NS], INT64_MAX - adder->idle_ns) + adder->idle_ns;
    }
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
            warn(adder, comment);
    }
    return WICK_OK;
}

int inputs_add_up(const input_vec *inputs, const struct input_options *options,
                  struct input_sum *sum, struct wick_error *err)
{
    struct adder adder = {.options = options,
                          .since_ns = options->has_period ? options->since_ns : INT64_MIN,
                          .until_ns = options->has_period ? options->until_ns : INT64_MAX,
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
