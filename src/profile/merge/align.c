#include "profile/merge/align.h"

#include "base/error.h"
#include "base/units.h"
#include "profile/values.h"

#include <stdio.h>
#include <strings.h>
#include <sys/param.h>

/* Bytes in one `unit`, by the names that pprof knows, or 0. */
static int64_t size_scale(const char *unit)
{
    static const char *const names[][3] = {
        {"bytes", "byte", "b"},          {"kilobytes", "kilobyte", "kb"},
        {"megabytes", "megabyte", "mb"}, {"gigabytes", "gigabyte", "gb"},
        {"terabytes", "terabyte", "tb"}, {"petabytes", "petabyte", "pb"},
    };
    for (size_t power = 0; power < ARRAY_COUNT(names); power++)
        for (size_t i = 0; i < ARRAY_COUNT(names[0]); i++)
            if (strcasecmp(unit, names[power][i]) == 0)
                return INT64_C(1) << (10 * power);
    return 0;
}

/* Every unit of time or size is a whole number of each finer one. */
static bool convert(const char *sum_unit, const char *input_unit, struct conversion *factors)
{
    *factors = (struct conversion){1, 1};
    if (strcmp(sum_unit, input_unit) == 0)
        return true;
    int64_t (*const scale)(const char *) = size_scale(sum_unit) ? size_scale : units_time_scale;
    const int64_t sum = scale(sum_unit), input = scale(input_unit);
    const int64_t finer = MIN(sum, input);
    if (finer != 0)
        *factors = (struct conversion){sum / finer, input / finer};
    return finer != 0;
}

/* A name that repeats pairs off in order. Returns the number of types if there is no match. */
static size_t match_type(const struct wick_profile *input, const char *name, const bool *is_taken)
{
    size_t i = 0;
    while (i < input->types.count && (is_taken[i] || strcmp(input->types.items[i].type, name) != 0))
        i++;
    return i;
}

static int plan_columns(struct alignment *alignment, const struct wick_profile *sum,
                        const struct wick_profile *input, struct wick_error *err)
{
    bool is_taken[WICK_PROFILE_MAX_SAMPLE_TYPES] = {0};
    for (size_t i = 0; i < sum->types.count; i++) {
        const struct wick_value_type type = sum->types.items[i];
        struct column column = {.in_sum = i, .in_input = match_type(input, type.type, is_taken)};
        if (column.in_input == input->types.count)
            continue;
        is_taken[column.in_input] = true;
        const char *const unit = input->types.items[column.in_input].unit;
        if (!convert(type.unit, unit, &column.factors))
            return wick_fail(err, WICK_ERR_ARGUMENT,
                             "sample type '%s' is in '%s' here, and in '%s' in the other profiles",
                             type.type, unit, type.unit);
        if (!vec_push(&alignment->columns, column))
            return wick_fail_memory(err);
    }
    if (alignment->columns.count == 0 && sum->types.count + input->types.count > 0)
        return wick_fail(err, WICK_ERR_ARGUMENT,
                         "no sample type in common: this profile has %s; the others have %s",
                         profile_list_types(input).text, profile_list_types(sum).text);
    return WICK_OK;
}

static struct wick_value_type period_type(const struct wick_profile *profile)
{
    return (struct wick_value_type){profile->texts[WICK_PROFILE_PERIOD_TYPE],
                                    profile->texts[WICK_PROFILE_PERIOD_UNIT]};
}

static int plan_period(struct alignment *alignment, struct wick_value_type sum,
                       struct wick_value_type input, struct wick_error *err)
{
    if (!*sum.type || !*input.type) {
        /* A period of no type says nothing beside one that has a type. */
        alignment->period = (struct conversion){!*input.type, !*sum.type};
        return WICK_OK;
    }
    if (strcmp(sum.type, input.type) != 0 || !convert(sum.unit, input.unit, &alignment->period))
        return wick_fail(err, WICK_ERR_ARGUMENT,
                         "the period type is %s/%s here, and %s/%s in the other profiles",
                         input.type, input.unit, sum.type, sum.unit);
    return WICK_OK;
}

int alignment_plan(struct alignment *alignment, const struct wick_profile *sum,
                   const struct wick_profile *input, struct wick_error *err)
{
    *alignment = (struct alignment){0};
    const int status = plan_columns(alignment, sum, input, err);
    if (status != WICK_OK)
        return status;
    return plan_period(alignment, period_type(sum), period_type(input), err);
}

static void align_types(const struct alignment *alignment, struct wick_profile *sum,
                        const struct wick_profile *input)
{
    size_t kept[WICK_PROFILE_MAX_SAMPLE_TYPES] = {0};
    double factors[WICK_PROFILE_MAX_SAMPLE_TYPES] = {0};
    const size_t count = alignment->columns.count;
    for (size_t i = 0; i < count; i++) {
        const struct column *const column = &alignment->columns.items[i];
        kept[i] = column->in_sum;
        factors[i] = (double)column->factors.sum;
        if (column->factors.sum != 1)
            sum->types.items[column->in_sum].unit =
                profile_intern(sum, input->types.items[column->in_input].unit);
    }
    if (count == sum->types.count || profile_allocated(sum, values_select(sum, kept, count)))
        values_scale(sum, factors, &sum->failure);
}

static void merge_period(struct conversion factors, struct wick_profile *sum,
                         const struct wick_profile *input)
{
    int64_t *const period = &sum->numbers[WICK_PROFILE_PERIOD];
    int64_t other;
    if (__builtin_mul_overflow(*period, factors.sum, period) ||
        __builtin_mul_overflow(input->numbers[WICK_PROFILE_PERIOD], factors.input, &other))
        values_overflow("period", &sum->failure);
    else if (*period == 0 || other > *period)
        *period = other;
    if (factors.sum != 1) {
        wick_profile_set_text(sum, WICK_PROFILE_PERIOD_TYPE, period_type(input).type);
        wick_profile_set_text(sum, WICK_PROFILE_PERIOD_UNIT, period_type(input).unit);
    }
}

static void merge_times(struct wick_profile *sum, const struct wick_profile *input)
{
    int64_t *const time_ns = &sum->numbers[WICK_PROFILE_TIME_NS];
    const int64_t other_ns = input->numbers[WICK_PROFILE_TIME_NS];
    if (*time_ns == 0 || (other_ns != 0 && other_ns < *time_ns))
        *time_ns = other_ns;
    int64_t *const duration_ns = &sum->numbers[WICK_PROFILE_DURATION_NS];
    if (__builtin_add_overflow(*duration_ns, input->numbers[WICK_PROFILE_DURATION_NS], duration_ns))
        values_overflow("duration", &sum->failure);
}

static void merge_texts(struct wick_profile *sum, const struct wick_profile *input)
{
    if (!*sum->texts[WICK_PROFILE_DOC_URL])
        wick_profile_set_text(sum, WICK_PROFILE_DOC_URL, input->texts[WICK_PROFILE_DOC_URL]);
    const char **const chosen = &sum->texts[WICK_PROFILE_DEFAULT_SAMPLE_TYPE];
    vec_for_each (type, &sum->types)
        if (!**chosen && strcmp(type->type, input->texts[WICK_PROFILE_DEFAULT_SAMPLE_TYPE]) == 0)
            *chosen = type->type;
}

void alignment_apply(const struct alignment *alignment, struct wick_profile *sum,
                     const struct wick_profile *input)
{
    align_types(alignment, sum, input);
    merge_period(alignment->period, sum, input);
    merge_times(sum, input);
    merge_texts(sum, input);
}
