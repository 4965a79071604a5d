#include "cli/inputs.h"

#include "base/clock.h"
#include "base/moment.h"
#include "cli/live_wait.h"
#include "cli/progress.h"
#include "collect/symbolize.h"
#include "input/builds.h"
#include "input/input.h"
#include "report/labels.h"
#include "report/wrappers.h"

typedef VEC(const char *) text_vec;

/* The arguments, checked before anything is read. */
struct request {
    const struct arguments *arguments;
    struct input_options options;
    struct progress progress;
    text_vec bases, labels;
    char *focus, *ignore, *hide; /* NULL if not given. */
};

static void warn(void *progress, const char *message)
{
    progress_clear(progress);
    cli_note("%s", message);
}

static void show_progress(void *progress, size_t n_done, size_t n_sources)
{
    progress_update(progress, n_done, n_sources);
}

static bool gather_values(const struct arguments *arguments, const struct command_option *option,
                          text_vec *values)
{
    vec_for_each (given, &arguments->options)
        if (given->option == option && !vec_push(values, given->value))
            return false;
    return true;
}

/* Patterns that are given apart mean either of them. */
static bool gather_pattern(const struct arguments *arguments, const struct command_option *option,
                           char **pattern)
{
    vec_for_each (given, &arguments->options) {
        char *const before = *pattern;
        if (given->option != option || !*given->value)
            continue;
        if (asprintf(pattern, "%s%s%s", before ? before : "", before ? "|" : "", given->value) < 0)
            *pattern = NULL;
        free(before);
        if (!*pattern)
            return false;
    }
    return true;
}

static bool take_moment(struct request *request, const struct command_option *option,
                        int64_t *time_ns)
{
    const char *const text = arguments_text(request->arguments, option);
    request->options.has_period |= text != NULL;
    if (!text || moment_parse(text, clock_ns(CLOCK_REALTIME), time_ns))
        return true;
    cli_usage_error(request->arguments->command,
                    "--%s takes an age such as 10m or 2d, or a time such as 14:30 or "
                    "2026-12-25T14:30:00Z, not '%s'",
                    option->name, text);
    return false;
}

static bool has_filter(const struct request *request)
{
    return request->focus || request->ignore || request->hide || request->labels.count > 0;
}

static int apply_filter(const struct request *request, struct wick_profile *profile,
                        unsigned *unmatched, struct wick_error *err)
{
    const struct wick_filter filter = {.size = sizeof filter,
                                       .focus = request->focus,
                                       .ignore = request->ignore,
                                       .hide = request->hide,
                                       .labels = request->labels.items,
                                       .n_labels = request->labels.count};
    return wick_profile_filter(profile, &filter, unmatched, err);
}

/* Tries the filters on an empty profile, so that a slip shows before a long merge or fetch. */
static int check_filter(const struct request *request)
{
    struct wick_profile *const empty = wick_profile_new();
    wick_profile_add_sample_type(empty, "samples", "count");
    struct wick_error err;
    const int status = apply_filter(request, empty, NULL, &err);
    wick_profile_free(empty);
    if (status == WICK_ERR_ARGUMENT)
        return cli_usage_error(request->arguments->command, "%s", err.message);
    return status == WICK_OK ? EXIT_SUCCESS : cli_fail(&err);
}

static int take_request(struct request *request, const struct arguments *arguments)
{
    *request = (struct request){.arguments = arguments,
                                .options = {.kind = arguments_text(arguments, &option_kind),
                                            .type = arguments_text(arguments, &option_type),
                                            .preferred_kind = arguments->command->preferred_kind,
                                            .since_ns = INT64_MIN,
                                            .until_ns = INT64_MAX,
                                            .warn = warn,
                                            .progress = show_progress,
                                            .context = &request->progress,
                                            .live_wait = &live_wait_for_user}};
    if (!gather_values(arguments, &option_base, &request->bases) ||
        !gather_values(arguments, &option_label_filter, &request->labels) ||
        !gather_pattern(arguments, &option_focus, &request->focus) ||
        !gather_pattern(arguments, &option_ignore, &request->ignore) ||
        !gather_pattern(arguments, &option_hide, &request->hide)) {
        cli_note("out of memory");
        return EXIT_FAILURE;
    }
    if (!take_moment(request, &option_since, &request->options.since_ns) ||
        !take_moment(request, &option_until, &request->options.until_ns))
        return EXIT_USAGE;
    if (request->options.since_ns >= request->options.until_ns)
        return cli_usage_error(arguments->command, "--since must be earlier than --until");
    if (arguments_flag(arguments, &option_normalize) && request->bases.count == 0)
        return cli_usage_error(arguments->command, "--normalize needs --base");
    return has_filter(request) ? check_filter(request) : EXIT_SUCCESS;
}

static void request_free(struct request *request)
{
    vec_free(&request->bases);
    vec_free(&request->labels);
    free(request->focus);
    free(request->ignore);
    free(request->hide);
}

static int read_named(struct request *request, const char *const *names, size_t count,
                      struct input_sum *sum, struct wick_error *err)
{
    const int status = input_add_up(names, count, &request->options, sum, err);
    live_wait_end();
    progress_clear(&request->progress);
    if (status != WICK_OK || arguments_flag(request->arguments, &option_no_symbols))
        return status;
    return symbolize_profile(&sum->profile, NULL, err);
}

static int subtract(const struct request *request, struct wick_profile **profile,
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
        wick_profile_add_comment(difference, "the builds differ, so each binary's functions with "
                                             "no symbol are compared as one, [BINARY]");
    wick_profile_free(*profile);
    *profile = difference;
    return WICK_OK;
}

static int compare(struct request *request, struct inputs *inputs, struct wick_error *err)
{
    /* A base is from another time. */
    request->options.has_period = false;
    struct input_sum base;
    int status = read_named(request, request->bases.items, request->bases.count, &base, err);
    if (status == WICK_OK)
        status = subtract(request, &inputs->profile, base.profile, err);
    wick_profile_free(base.profile);
    return status;
}

static void note_unmatched(const struct request *request, unsigned unmatched,
                           const struct label_keys *keys)
{
    if (unmatched & WICK_FILTER_FOCUS)
        cli_note("--focus '%s' matches nothing", request->focus);
    if (unmatched & WICK_FILTER_IGNORE)
        cli_note("--ignore '%s' matches nothing", request->ignore);
    if (unmatched & WICK_FILTER_HIDE)
        cli_note("--hide '%s' matches nothing", request->hide);
    if (unmatched & WICK_FILTER_LABELS)
        cli_note("--label matches nothing; %s", keys->text);
}

static int filter(const struct request *request, struct inputs *inputs, struct wick_error *err)
{
    const struct label_keys keys =
        request->labels.count ? label_keys_describe(inputs->profile) : (struct label_keys){""};
    unsigned unmatched;
    int status = apply_filter(request, inputs->profile, &unmatched, err);
    if (status == WICK_OK)
        status = sums_take(&inputs->sums, inputs->profile, inputs->type_index, err);
    if (status != WICK_OK)
        return status;

    note_unmatched(request, unmatched, &keys);
    const bool is_empty = wick_profile_count(inputs->profile, WICK_PROFILE_SAMPLES) == 0;
    if (is_empty && !unmatched)
        cli_note("the filters leave no samples");
    inputs->is_filtered = true;
    return WICK_OK;
}

/* Wrappers go last, so that a filter can name one, and hiding a function can uncover one. */
static int edit_stacks(const struct request *request, struct inputs *inputs, struct wick_error *err)
{
    const int pruned = wick_profile_apply_drop_frames(inputs->profile, err);
    if (pruned == WICK_ERR_MEMORY)
        return pruned;
    if (pruned != WICK_OK)
        cli_note("the profile's drop_frames was not applied: %s", err->message);
    const int status = has_filter(request) ? filter(request, inputs, err) : WICK_OK;
    return status == WICK_OK && inputs->skips_allocators ? wrappers_skip(inputs->profile, err)
                                                         : status;
}

static int load(struct request *request, size_t first_operand, struct inputs *inputs,
                struct wick_error *err)
{
    const struct arguments *const arguments = request->arguments;
    struct input_sum sum;
    int status = read_named(request, (const char *const *)arguments->operands + first_operand,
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
    if (has_filter(request) || inputs->skips_allocators)
        status = edit_stacks(request, inputs, err);
    wick_profile_get_sample_type(inputs->profile, inputs->type_index, &inputs->type);
    return status;
}

int inputs_load(struct inputs *inputs, const struct arguments *arguments, size_t first_operand)
{
    *inputs = (struct inputs){0};
    struct request request;
    struct wick_error err;
    int status = take_request(&request, arguments);
    if (status == EXIT_SUCCESS && load(&request, first_operand, inputs, &err) != WICK_OK)
        status = cli_fail(&err);
    request_free(&request);
    return status;
}

struct scope inputs_scope(const struct inputs *inputs)
{
    return (struct scope){.profile = inputs->profile,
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
