#include "profile/sampling.h"

#include "base/clock.h"
#include "base/units.h"
#include "profile/bookkeeping.h"
#include "profile/kinds.h"
#include "profile/values.h"

#include <math.h>
#include <stdio.h>
#include <sys/param.h>

/* For files that do not state their own. */
#define USUAL_THRESHOLD_NS NS_PER_MS

static bool find_type(const struct wick_profile *profile, const char *name, size_t *index)
{
    return wick_profile_find_sample_type(profile, name, index, NULL) == WICK_OK;
}

/* As in "inuse_objects" and "inuse_space", or plain "objects" and "space". */
static bool find_blocks(const struct wick_profile *profile, struct sampling *sampling)
{
    const char *const name = profile->types.items[sampling->type].type;
    const char *const end = strrchr(name, '_');
    const int length = end ? (int)MIN(end + 1 - name, 32) : 0;
    char objects[64], space[64], amount[64];
    snprintf(objects, sizeof objects, "%.*sobjects", length, name);
    snprintf(space, sizeof space, "%.*sspace", length, name);
    snprintf(amount, sizeof amount, "%.*samount", length, name);
    return find_type(profile, objects, &sampling->count) &&
           (find_type(profile, space, &sampling->amount) ||
            find_type(profile, amount, &sampling->amount));
}

/* Go's profiles of waits do not say how they were sampled. wick's have the label "wait". */
static int64_t find_threshold_ns(const struct wick_profile *profile)
{
    const int64_t stated_ns = profile_threshold_ns(profile);
    for (size_t i = 0; stated_ns < 0 && i < profile->labels.count; i++)
        if (strcmp(profile->labels.items[i].key, "wait") == 0)
            return USUAL_THRESHOLD_NS;
    return stated_ns;
}

static struct sampling with_model(struct sampling sampling, enum sampling_model model,
                                  double interval)
{
    sampling.model = model;
    sampling.interval = interval;
    return sampling;
}

struct sampling sampling_of(const struct wick_profile *profile, size_t type)
{
    const struct wick_value_type own = profile->types.items[type];
    const char *const period_type = profile->texts[WICK_PROFILE_PERIOD_TYPE];
    const char *const period_unit = profile->texts[WICK_PROFILE_PERIOD_UNIT];
    const double period = (double)profile->numbers[WICK_PROFILE_PERIOD];
    const double period_ns = period * (double)units_time_scale(period_unit);
    struct sampling found = {.type = type, .count = type, .amount = type};

    if (period > 0 && find_blocks(profile, &found))
        return with_model(found, period > 1 ? SAMPLING_BYTES : SAMPLING_EXACT, period);
    found.count = found.amount = type;
    if (period_ns > 0 && units_time_scale(own.unit))
        return with_model(found, SAMPLING_PERIODIC, period_ns / (double)units_time_scale(own.unit));
    /* The counts of folded stacks may be weights of any kind. */
    if ((period > 0 || profile->types.count > 1) && find_type(profile, "samples", &found.count))
        return with_model(found, SAMPLING_PERIODIC, type == found.count);
    if (period <= 0 || !find_type(profile, period_type, &found.count))
        return found;
    if (period > 1) {
        found.amount = found.count;
        return with_model(found, SAMPLING_PERIODIC, period);
    }
    if (!find_type(profile, "delay", &found.amount))
        return with_model(found, SAMPLING_EXACT, 0);
    const int64_t threshold_ns = find_threshold_ns(profile);
    const int64_t unit_ns = units_time_scale(profile->types.items[found.amount].unit);
    if (threshold_ns < 0 || unit_ns == 0)
        return found;
    return with_model(found, threshold_ns ? SAMPLING_WAITS : SAMPLING_EXACT,
                      (double)threshold_ns / (double)unit_ns);
}

const char *sampling_remedy(const struct sampling *sampling)
{
    return sampling->model == SAMPLING_BYTES   ? "a longer run or a smaller --heap-interval"
           : sampling->model == SAMPLING_WAITS ? "a longer run or a lower --block-threshold"
                                               : "a longer run or a higher sampling rate";
}

/* A stack's blocks or waits are taken to be of their mean size. */
static double variance_of(const struct sampling *sampling, double value, double count,
                          double amount, double weight)
{
    const double interval = sampling->interval;
    const double mean = MAX(amount, 1) / MAX(count, 1);
    switch (sampling->model) {
    case SAMPLING_BYTES:
        return value * value / MAX(count, 1) * (weight / -expm1(-mean / interval) - 1);
    case SAMPLING_WAITS:
        /* Long waits may hide short ones, so for the delay this is the most that it can be. */
        return sampling->type == sampling->amount
                   ? interval * MIN(value, MAX(count, 1) * interval / 4)
                   : value * MAX(interval / mean - 1, 0);
    default:
        return interval > 0 ? weight * value * interval * value / MAX(amount, 1)
                            : value * value / MAX(count, 1);
    }
}

static uint64_t hash_contents(const struct wick_profile *profile, const struct wick_sample *sample,
                              const struct sampling *sampling)
{
    uint64_t hash = hash_pair((uint64_t)llabs(sample->values[sampling->count]),
                              (uint64_t)llabs(sample->values[sampling->amount]));
    for (size_t i = 0; i < sample->n_locations; i++) {
        const struct wick_location location = profile_location(profile, sample->locations[i] - 1);
        for (size_t k = 0; k < location.n_lines; k++) {
            const char *const name = profile->functions.items[location.lines[k].function - 1].name;
            hash = hash_pair(hash + (uint64_t)location.lines[k].line, (uintptr_t)name);
        }
    }
    for (size_t i = 0; i < sample->n_labels; i++)
        if (strcmp(sample->labels[i].key, WICK_BASE_LABEL_KEY) != 0)
            hash +=
                hash_pair((uintptr_t)sample->labels[i].text, (uint64_t)sample->labels[i].number);
    return hash;
}

/* Two snapshots of one process share the samples of the blocks that lived through both. So a stack
 * that is the same in both has added no error to the change. One that differs counts in full, since
 * nothing tells how many of its blocks were replaced.
 *
 * Replaced blocks can also come out the same by chance. Such stacks have at most a third as much
 * variance as those that differ, and that much is spread over the latter. */
static bool drop_shared_samples(struct noise *noise, const struct wick_profile *profile)
{
    struct interner hashes = {0};
    VEC(size_t) waiting = {0}; /* By hash: a sample that has no partner yet, plus 1. */
    double same = 0, all = 0;
    bool is_whole = true;
    for (size_t i = 0; is_whole && i < profile->samples.count; i++) {
        const struct wick_sample sample = profile_sample(profile, i);
        struct variance *const variance = &noise->samples[i];
        all += variance->own + variance->base;
        if (sample_pid(&sample) == 0)
            continue;
        const uint64_t hash = hash_contents(profile, &sample, &noise->sampling);
        const uint32_t at = interner_add(&hashes, &hash, sizeof hash);
        is_whole = at != INTERNER_NONE && (at < waiting.count || vec_push(&waiting, 0));
        if (!is_whole)
            break;
        struct variance *const other =
            waiting.items[at] ? &noise->samples[waiting.items[at] - 1] : NULL;
        const bool is_pair = other && (other->base > 0) != (variance->base > 0);
        waiting.items[at] = is_pair ? 0 : i + 1;
        if (is_pair) {
            same += 2 * (variance->own + variance->base);
            *other = *variance = (struct variance){0};
        }
    }
    const double factor = same > 0 && all > same ? 1 + MIN(same / (all - same), 1.0 / 3) : 1;
    for (size_t i = 0; i < profile->samples.count; i++)
        noise->samples[i] =
            (struct variance){noise->samples[i].own * factor, noise->samples[i].base * factor};
    interner_free(&hashes);
    vec_free(&waiting);
    return is_whole;
}

bool noise_measure(struct noise *noise, const struct wick_profile *profile, size_t type,
                   const double *scales)
{
    *noise =
        (struct noise){.sampling = sampling_of(profile, type), .scale = scales ? scales[type] : 1};
    const struct sampling *const sampling = &noise->sampling;
    if (sampling->model <= SAMPLING_EXACT)
        return true;
    if (!(noise->samples = calloc(profile->samples.count + 1, sizeof *noise->samples)))
        return false;

    bool has_base = false;
    for (size_t i = 0; i < profile->samples.count; i++) {
        const struct wick_sample sample = profile_sample(profile, i);
        const bool is_base = sample.values[type] < 0 && sample_is_base(&sample);
        const size_t columns[] = {type, sampling->count, sampling->amount};
        double sizes[ARRAY_COUNT(columns)];
        for (size_t k = 0; k < ARRAY_COUNT(columns); k++)
            sizes[k] = fabs((double)sample.values[columns[k]]) /
                       (scales && !is_base ? scales[columns[k]] : 1);
        double weight = 1;
        for (size_t k = 0; k < sample.n_labels; k++)
            if (sample.labels[k].number > 1 && strcmp(sample.labels[k].key, LABEL_WEIGHT) == 0)
                weight = (double)sample.labels[k].number;
        const double variance = variance_of(sampling, sizes[0], sizes[1], sizes[2], weight);
        if (is_base)
            noise->samples[i].base = variance;
        else
            noise->samples[i].own = variance * noise->scale * noise->scale;
        has_base |= is_base;
    }
    if (has_base && noise->scale == 1 && sample_type_is_snapshot(profile->types.items[type].type) &&
        !drop_shared_samples(noise, profile))
        return false;
    for (size_t i = 0; i < profile->samples.count; i++)
        variance_add(&noise->total, noise->samples[i]);
    return true;
}

void noise_free(struct noise *noise)
{
    free(noise->samples);
    noise->samples = NULL;
}

/* Where one side's samples weigh more, it may have none of a function by chance, and so show no
 * variance. The second term is what the variance would be if nothing had changed. */
double noise_error(const struct noise *noise, struct variance variance)
{
    const double scale = noise->scale ?: 1;
    return sqrt(MAX(variance.own + variance.base, variance.own / scale + variance.base * scale));
}

bool noise_is_exceeded(const struct noise *noise, struct variance variance, int64_t change)
{
    /* Four samples against none are two errors exactly, and rounding must not decide that. */
    return fabs((double)change) > 2.000001 * noise_error(noise, variance);
}
