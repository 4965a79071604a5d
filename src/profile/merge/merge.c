/* merge.c: merging, and the two operations that are merges: subtracting and compacting. */
#include "base/error.h"
#include "profile/merge/sum.h"
#include "profile/remove.h"
#include "profile/validate.h"
#include "profile/values.h"

struct wick_merger {
    struct sum sum; /* Has no profile until the first input. */
};

struct wick_merger *wick_merger_new(void)
{
    return calloc(1, sizeof(struct wick_merger));
}

void wick_merger_free(struct wick_merger *merger)
{
    if (merger)
        sum_free(&merger->sum);
    free(merger);
}

/* Gives an empty sum what only the first input decides. */
static void start_like(struct wick_profile *sum, const struct wick_profile *first)
{
    vec_for_each (type, &first->types)
        wick_profile_add_sample_type(sum, type->type, type->unit);
    for (enum wick_profile_text text = 0; text < (enum wick_profile_text)PROFILE_N_TEXTS; text++)
        wick_profile_set_text(sum, text, first->texts[text]);
}

/* Scales each type of the sum to the base's total. */
static void normalize(struct wick_profile *sum, const struct wick_profile *base,
                      const struct alignment *alignment)
{
    double factors[WICK_PROFILE_MAX_SAMPLE_TYPES] = {0};
    for (size_t i = 0; i < alignment->columns.count; i++) {
        const struct column *const column = &alignment->columns.items[i];
        const double total = values_total(sum, i);
        if (total != 0)
            factors[i] =
                values_total(base, column->in_input) * (double)column->factors.input / total;
    }
    values_scale(sum, factors, &sum->failure);
}

static int combine(struct sum *sum, const struct wick_profile *input, enum sum_mode mode,
                   bool normalizes, struct wick_error *err)
{
    int status = validate_built(input, err);
    if (status != WICK_OK)
        return status;
    if (!sum->profile) {
        sum->profile = wick_profile_new();
        start_like(sum->profile, input);
    }
    status = validate_built(sum->profile, err);
    if (status != WICK_OK)
        return status;

    struct alignment alignment;
    status = alignment_plan(&alignment, sum->profile, input, err);
    if (status == WICK_OK) {
        alignment_apply(&alignment, sum->profile, input);
        if (normalizes && profile_is_sound(sum->profile))
            normalize(sum->profile, input, &alignment);
        if (profile_is_sound(sum->profile))
            sum_add(sum, input, &alignment, mode);
        status = validate_built(sum->profile, err);
    }
    vec_free(&alignment.columns);
    return status;
}

/* Removes what cancelled out, and what only building needs. */
static int finish(struct wick_profile *sum, struct wick_error *err)
{
    if (profile_is_sound(sum)) {
        profile_drop_indexes(sum);
        if (remove_zero_samples(sum))
            profile_allocated(sum, remove_unused(sum));
    }
    return validate_built(sum, err);
}

int wick_merger_add(struct wick_merger *merger, const struct wick_profile *profile,
                    struct wick_error *err)
{
    return merger ? combine(&merger->sum, profile, SUM_ADD, false, err) : wick_fail_memory(err);
}

int wick_merger_take(struct wick_merger *merger, struct wick_profile **merged,
                     struct wick_error *err)
{
    *merged = NULL;
    if (!merger)
        return wick_fail_memory(err);
    if (!merger->sum.profile)
        return wick_fail(err, WICK_ERR_ARGUMENT, "there is no profile to merge");
    const int status = finish(merger->sum.profile, err);
    if (status != WICK_OK)
        return status;
    *merged = merger->sum.profile;
    merger->sum.profile = NULL;
    sum_free(&merger->sum);
    return WICK_OK;
}

int wick_profile_merge(const struct wick_profile *const *profiles, size_t count,
                       struct wick_profile **merged, struct wick_error *err)
{
    *merged = NULL;
    struct wick_merger merger = {0};
    int status = WICK_OK;
    for (size_t i = 0; status == WICK_OK && i < count; i++) {
        status = wick_merger_add(&merger, profiles[i], err);
        if (status != WICK_OK)
            error_prefix(err, "profile %zu of %zu", i + 1, count);
    }
    if (status == WICK_OK)
        status = wick_merger_take(&merger, merged, err);
    sum_free(&merger.sum);
    return status;
}

int wick_profile_subtract(const struct wick_profile *profile, const struct wick_profile *base,
                          unsigned flags, struct wick_profile **difference, struct wick_error *err)
{
    *difference = NULL;
    if (flags & ~(unsigned)(WICK_SUBTRACT_KEEP_BASE | WICK_SUBTRACT_NORMALIZE))
        return wick_fail(err, WICK_ERR_ARGUMENT, "unknown flags %#x for a subtraction", flags);
    const enum sum_mode mode =
        flags & WICK_SUBTRACT_KEEP_BASE ? SUM_SUBTRACT_LABELLED : SUM_SUBTRACT;

    struct wick_merger merger = {0};
    int status = wick_merger_add(&merger, profile, err);
    if (status == WICK_OK) {
        status = combine(&merger.sum, base, mode, flags & WICK_SUBTRACT_NORMALIZE, err);
        if (status != WICK_OK)
            error_prefix(err, "the base");
    }
    if (status == WICK_OK)
        status = wick_merger_take(&merger, difference, err);
    sum_free(&merger.sum);
    return status;
}

int wick_profile_compact(struct wick_profile *profile, struct wick_error *err)
{
    int status = validate_built(profile, err);
    if (status != WICK_OK)
        return status;
    struct sum sum = {.profile = calloc(1, sizeof *profile), .is_one_window = true};
    if (!sum.profile)
        return wick_fail_memory(err);

    /* Strings that were given out must live on, so the sum borrows them. It adds none. */
    sum.profile->strings = profile->strings;
    start_like(sum.profile, profile);
    status = combine(&sum, profile, SUM_ADD, false, err);
    if (status == WICK_OK)
        status = finish(sum.profile, err);
    if (status == WICK_OK) {
        const struct wick_profile old = *profile;
        *profile = *sum.profile;
        *sum.profile = old;
    }
    sum.profile->strings = (struct interner){0};
    sum_free(&sum);
    return status;
}
