#include "profile/values.h"

#include "base/error.h"
#include "profile/remove.h"
#include "profile/validate.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static bool fits(double number)
{
    return number >= -0x1p63 && number < 0x1p63;
}

/* Rounds halves away from zero, and is exact for a whole factor. Returns false on overflow. */
static bool value_scale(int64_t value, double factor, int64_t *product)
{
    if (fits(factor) && factor == (double)(int64_t)factor)
        return !__builtin_mul_overflow(value, (int64_t)factor, product);
    const double exact = (double)value * factor;
    if (!fits(exact))
        return false;
    const int64_t whole = (int64_t)exact;
    const double fraction = exact - (double)whole;
    *product = whole + (fraction >= 0.5) - (fraction <= -0.5);
    return true;
}

int values_overflow(const char *type, struct wick_error *err)
{
    return wick_fail(err, WICK_ERR_LIMIT, "the '%s' values overflow 64 bits", type);
}

int values_scale(struct wick_profile *profile, const double *factors, struct wick_error *err)
{
    const size_t n_types = profile->types.count;
    int64_t *const values = profile->values.items;
    for (size_t column = 0; column < n_types; column++) {
        int64_t product;
        for (size_t i = column; factors[column] != 1 && i < profile->values.count; i += n_types)
            if (!value_scale(values[i], factors[column], &product))
                return values_overflow(profile->types.items[column].type, err);
    }
    for (size_t column = 0; column < n_types; column++)
        for (size_t i = column; factors[column] != 1 && i < profile->values.count; i += n_types)
            value_scale(values[i], factors[column], &values[i]);
    return WICK_OK;
}

static void forget_missing_default(struct wick_profile *profile)
{
    const char **const name = &profile->texts[WICK_PROFILE_DEFAULT_SAMPLE_TYPE];
    vec_for_each (type, &profile->types)
        if (type->type == *name)
            return;
    *name = profile_intern(profile, NULL);
}

bool values_select(struct wick_profile *profile, const size_t *columns, size_t count)
{
    __typeof__(profile->types) types = {0};
    __typeof__(profile->values) values = {0};
    if (!vec_reserve(&types, count) || !vec_reserve(&values, count * profile->samples.count)) {
        vec_free(&types);
        return false;
    }
    for (size_t i = 0; i < count; i++)
        (void)vec_push(&types, profile->types.items[columns[i]]);
    for (size_t row = 0; row < profile->values.count; row += profile->types.count)
        for (size_t i = 0; i < count; i++)
            (void)vec_push(&values, profile->values.items[row + columns[i]]);
    vec_free(&profile->types);
    vec_free(&profile->values);
    profile->types = types;
    profile->values = values;
    forget_missing_default(profile);
    return true;
}

double values_total(const struct wick_profile *profile, size_t column)
{
    __int128 total = 0;
    for (size_t i = column; i < profile->values.count; i += profile->types.count)
        total += profile->values.items[i];
    return (double)total;
}

bool sample_is_base(const struct wick_sample *sample)
{
    for (size_t i = 0; i < sample->n_labels; i++)
        if (strcmp(sample->labels[i].key, WICK_BASE_LABEL_KEY) == 0 &&
            strcmp(sample->labels[i].text, WICK_BASE_LABEL_TEXT) == 0)
            return true;
    return false;
}

int64_t sample_pid(const struct wick_sample *sample)
{
    for (size_t i = 0; i < sample->n_labels; i++)
        if (strcmp(sample->labels[i].key, "pid") == 0)
            return sample->labels[i].number ?: strtoll(sample->labels[i].text, NULL, 10);
    return 0;
}

bool profile_list_pids(const struct wick_profile *profile, struct interner *pids)
{
    for (size_t i = 0; i < profile->samples.count; i++) {
        const struct wick_sample sample = profile_sample(profile, i);
        const int64_t pid = sample_pid(&sample);
        if (pid != 0 && interner_add(pids, &pid, sizeof pid) == INTERNER_NONE)
            return false;
    }
    return true;
}

int sums_take(struct sums *sums, const struct wick_profile *profile, size_t type_index,
              struct wick_error *err)
{
    *sums = (struct sums){0};
    for (size_t i = 0; i < profile->samples.count; i++) {
        const struct wick_sample sample = profile_sample(profile, i);
        const int64_t value = sample.values[type_index];
        if (value == INT64_MIN ||
            __builtin_add_overflow(sums->magnitude, llabs(value), &sums->magnitude))
            return wick_fail(err, WICK_ERR_LIMIT,
                             "the total of '%s' overflows 64 bits at sample %zu",
                             profile->types.items[type_index].type, i + 1);
        sums->net += value;
        if (value < 0 && sample_is_base(&sample))
            sums->before -= value;
    }
    return WICK_OK;
}

int wick_profile_scale(struct wick_profile *profile, double factor, struct wick_error *err)
{
    int status = validate_built(profile, err);
    if (status != WICK_OK)
        return status;
    if (!isfinite(factor))
        return wick_fail(err, WICK_ERR_ARGUMENT, "a profile cannot be scaled by %g", factor);
    double factors[WICK_PROFILE_MAX_SAMPLE_TYPES];
    for (size_t i = 0; i < ARRAY_COUNT(factors); i++)
        factors[i] = factor;
    status = values_scale(profile, factors, err);
    if (status == WICK_OK)
        remove_zero_samples(profile);
    return status;
}

int wick_profile_select_sample_types(struct wick_profile *profile, const char *const *names,
                                     size_t count, struct wick_error *err)
{
    if (count == 0)
        return wick_fail(err, WICK_ERR_ARGUMENT, "no sample type was selected");
    size_t columns[WICK_PROFILE_MAX_SAMPLE_TYPES];
    int status = validate_built(profile, err);
    if (status == WICK_OK)
        status = validate_limit(count, ARRAY_COUNT(columns), "sample types", err);
    for (size_t i = 0; status == WICK_OK && i < count; i++)
        status = wick_profile_find_sample_type(profile, names[i], &columns[i], err);
    if (status != WICK_OK)
        return status;
    if (!values_select(profile, columns, count))
        return wick_fail_memory(err);
    remove_zero_samples(profile);
    return WICK_OK;
}
