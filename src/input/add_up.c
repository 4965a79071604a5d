/* add_up.c: many sources to one profile. */
#include "base/datetime.h"
#include "base/error.h"
#include "input/sources.h"

#include <stdio.h>
#include <sys/param.h>

struct adder {
    const struct input_options *options;
    const char *name;           /* Of the source in hand. */
    struct input_sum sum;       /* Holds the first profile, until there is a second. */
    struct wick_merger *merger; /* NULL until then. */
    size_t most_types;
    int64_t earliest_ns, latest_ns; /* Of the profiles outside the period. */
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
    const struct input_options *const options = adder->options;
    if (!options->has_period)
        return true;
    if (time_ns == 0) {
        warn_of_source(adder, "left out, since it does not say when it was recorded");
        return false;
    }
    if (time_ns >= options->since_ns && time_ns < options->until_ns)
        return true;
    adder->earliest_ns = MIN(adder->earliest_ns, time_ns);
    adder->latest_ns = MAX(adder->latest_ns, time_ns);
    return false;
}

/* Takes over the profile. */
static int add_profile(struct adder *adder, struct wick_profile *profile, const char *format,
                       struct wick_error *err)
{
    struct input_sum *const sum = &adder->sum;
    const size_t n_types = wick_profile_count(profile, WICK_PROFILE_SAMPLE_TYPES);
    adder->most_types = MAX(adder->most_types, n_types);
    if (sum->n_profiles == 0) {
        *sum = (struct input_sum){profile, 1, format};
        return WICK_OK;
    }

    int status = WICK_OK;
    if (sum->n_profiles++ == 1) {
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

/* A snapshot holds until the next, since an unchanged one is not stored again. */
static bool was_current(struct adder *adder, const struct source *source)
{
    const struct input_options *const options = adder->options;
    if (!options->has_period || !source->is_snapshot || source->time_ns >= options->since_ns ||
        options->since_ns >= options->until_ns)
        return false;
    warn_of_source(adder, "stored before that period, and still the latest in it");
    return true;
}

static int add_source(struct adder *adder, const struct source *source, struct wick_error *err)
{
    adder->name = source->name;
    if (source->is_stamped && !was_current(adder, source) && !is_in_period(adder, source->time_ns))
        return WICK_OK;
    const struct wick_read_options options = {sizeof options, warn_of_source, adder};
    struct wick_profile *profile;
    const char *format;
    const int status =
        source_read_for(source->name, adder->options, &options, &profile, &format, err);
    if (status != WICK_OK)
        return status;
    if (source->is_stamped ||
        is_in_period(adder, wick_profile_get_number(profile, WICK_PROFILE_TIME_NS)))
        return add_profile(adder, profile, format, err);
    wick_profile_free(profile);
    return WICK_OK;
}

static int add_sources(struct adder *adder, const source_vec *sources, struct wick_error *err)
{
    const struct input_options *const options = adder->options;
    size_t n_before_newest = 0;
    int status = WICK_OK;
    for (size_t i = 0; status == WICK_OK && i < sources->count; i++) {
        if (!sources->items[i].is_fallback)
            n_before_newest = adder->sum.n_profiles;
        else if (adder->sum.n_profiles > n_before_newest)
            continue;
        if (i > 0 && options->is_cancelled && options->is_cancelled(options->context))
            return wick_fail(err, WICK_ERR_SYSTEM, "cancelled");
        if (options->progress)
            options->progress(options->context, i, sources->count);
        status = add_source(adder, &sources->items[i], err);
    }
    return status;
}

static int fail_none_in_period(const struct adder *adder, struct wick_error *err)
{
    if (adder->earliest_ns > adder->latest_ns)
        return wick_fail(err, WICK_ERR_NOT_FOUND, "no profile starts in that period");
    return wick_fail(err, WICK_ERR_NOT_FOUND,
                     "no profile starts in that period; the first starts at %s and the last at %s",
                     datetime_format(adder->earliest_ns).text,
                     datetime_format(adder->latest_ns).text);
}

static int finish(struct adder *adder, struct wick_error *err)
{
    if (adder->sum.n_profiles == 0)
        return fail_none_in_period(adder, err);
    if (adder->sum.n_profiles == 1)
        return WICK_OK;
    const int status = wick_merger_take(adder->merger, &adder->sum.profile, err);
    if (status == WICK_OK &&
        wick_profile_count(adder->sum.profile, WICK_PROFILE_SAMPLE_TYPES) < adder->most_types)
        warn(adder, "the inputs' sample types differ; only those that all of them have are kept");
    return status;
}

int input_add_up(const char *const *inputs, size_t n_inputs, const struct input_options *options,
                 struct input_sum *sum, struct wick_error *err)
{
    source_vec sources = {0};
    int status = n_inputs == 0 ? sources_add(&sources, NULL, options, err) : WICK_OK;
    for (size_t i = 0; status == WICK_OK && i < n_inputs; i++)
        status = sources_add(&sources, inputs[i], options, err);

    struct adder adder = {.options = options, .earliest_ns = INT64_MAX, .latest_ns = INT64_MIN};
    if (status == WICK_OK)
        status = add_sources(&adder, &sources, err);
    if (status == WICK_OK)
        status = finish(&adder, err);
    if (status != WICK_OK)
        wick_profile_free(adder.sum.profile);
    *sum = status == WICK_OK ? adder.sum : (struct input_sum){0};
    wick_merger_free(adder.merger);
    sources_free(&sources);
    return status;
}
