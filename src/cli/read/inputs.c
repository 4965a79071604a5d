#include "cli/read/inputs.h"

#include "selection/builds.h"
#include "selection/selection.h"

static int subtract(const struct input_request *request, struct wick_profile **profile,
                    struct wick_profile *base, struct wick_error *err)
{
    size_t n_joined;
    int status = builds_reconcile(*profile, base, &n_joined, err);
    if (status != WICK_OK)
        return status;
    const bool normalizes = arguments_flag(request->arguments, &option_normalize);
    struct wick_profile *difference;
    status = wick_profile_subtract(
        *profile, base, WICK_SUBTRACT_KEEP_BASE | (normalizes ? WICK_SUBTRACT_NORMALIZE : 0),
        &difference, err);
    if (status != WICK_OK) {
        error_prefix(err, "cannot compare with the base");
        return status;
    }
    if (n_joined > 0)
        wick_profile_add_comment(difference, INPUT_BUILDS_DIFFER);
    wick_profile_free(*profile);
    *profile = difference;
    return WICK_OK;
}

static int compare(struct input_request *request, struct inputs *inputs, struct wick_error *err)
{
    /* A base is from another time. */
    request->options.has_period = false;
    struct input_sum base;
    int status =
        input_request_read(request, request->bases.items, request->bases.count, &base, err);
    if (status == WICK_OK)
        status = subtract(request, &inputs->profile, base.profile, err);
    wick_profile_free(base.profile);
    return status;
}

static int edit_stacks(const struct input_request *request, struct inputs *inputs,
                       struct wick_error *err)
{
    struct filter_outcome outcome;
    const int status = input_request_edit(request, inputs->profile, &outcome, err);
    inputs->is_filtered = input_request_has_filter(request);
    if (status != WICK_OK || !inputs->is_filtered)
        return status;
    input_request_explain(request, &outcome);
    return sums_take(&inputs->sums, inputs->profile, inputs->type_index, err);
}

static int load(struct input_request *request, size_t first_operand, struct inputs *inputs,
                struct wick_error *err)
{
    const struct arguments *const arguments = request->arguments;
    struct input_sum sum;
    int status =
        input_request_read(request, (const char *const *)arguments->operands + first_operand,
                           arguments->n_operands - first_operand, &sum, err);
    *inputs =
        (struct inputs){.profile = sum.profile, .n_profiles = sum.n_profiles, .format = sum.format};
    if (status == WICK_OK && request->bases.count > 0)
        status = compare(request, inputs, err);
    if (status == WICK_OK)
        status = wick_profile_find_sample_type(inputs->profile, request->options.type,
                                               &inputs->type_index, err);
    if (status == WICK_OK)
        status = sums_take(&inputs->sums, inputs->profile, inputs->type_index, err);
    if (status != WICK_OK)
        return status;

    inputs->total = inputs->sums.before ? inputs->sums.before : inputs->sums.magnitude;
    inputs->is_comparison = request->bases.count > 0 || inputs->sums.before != 0;
    inputs->skips_allocators = arguments_flag(arguments, &option_skip_allocators);
    status = edit_stacks(request, inputs, err);
    wick_profile_get_sample_type(inputs->profile, inputs->type_index, &inputs->type);
    return status;
}

int inputs_load(struct inputs *inputs, const struct arguments *arguments, size_t first_operand)
{
    *inputs = (struct inputs){0};
    struct input_request request;
    struct wick_error err;
    int status = input_request_take(&request, arguments);
    if (status == EXIT_SUCCESS && load(&request, first_operand, inputs, &err) != WICK_OK)
        status = cli_fail(&err);
    input_request_free(&request);
    return status;
}

struct report inputs_report(const struct inputs *inputs)
{
    return (struct report){.profile = inputs->profile,
                           .type = inputs->type,
                           .total = inputs->total,
                           .sums = inputs->sums,
                           .n_profiles = inputs->n_profiles,
                           .is_comparison = inputs->is_comparison,
                           .is_filtered = inputs->is_filtered,
                           .skips_allocators = inputs->skips_allocators};
}

void inputs_free(struct inputs *inputs)
{
    wick_profile_free(inputs->profile);
    inputs->profile = NULL;
}
