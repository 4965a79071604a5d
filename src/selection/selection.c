#include "selection/selection.h"

#include "base/clock.h"
#include "base/datetime.h"
#include "binaries/symbolize.h"
#include "cli/live/live_wait.h"
#include "cli/read/inputs.h"
#include "report/wrappers.h"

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

static bool take_moment(struct input_request *request, const struct command_option *option,
                        int64_t *time_ns)
{
    const char *const text = arguments_text(request->arguments, option);
    request->options.has_period |= text != NULL;
    if (!text || datetime_parse(text, clock_ns(CLOCK_REALTIME), time_ns))
        return true;
    cli_usage_error(request->arguments->command,
                    "--%s takes an age such as 10m or 2d, or a time such as 14:30 or "
                    "2026-12-25T14:30:00Z, not '%s'",
                    option->name, text);
    return false;
}

bool input_request_has_filter(const struct input_request *request)
{
    return request->focus || request->ignore || request->hide || request->labels.count > 0;
}

static int apply_filter(const struct input_request *request, struct wick_profile *profile,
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
static int check_filter(const struct input_request *request)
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

int input_request_take(struct input_request *request, const struct arguments *arguments)
{
    *request =
        (struct input_request){.arguments = arguments,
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
    return input_request_has_filter(request) ? check_filter(request) : EXIT_SUCCESS;
}

void input_request_free(struct input_request *request)
{
    vec_free(&request->bases);
    vec_free(&request->labels);
    free(request->focus);
    free(request->ignore);
    free(request->hide);
}

int input_request_read(struct input_request *request, const char *const *names, size_t count,
                       struct input_sum *sum, struct wick_error *err)
{
    const int status = input_add_up(names, count, &request->options, sum, err);
    live_wait_end();
    progress_clear(&request->progress);
    if (status != WICK_OK || arguments_flag(request->arguments, &option_no_symbols))
        return status;
    return symbolize_profile(&sum->profile, NULL, err);
}

static int filter(const struct input_request *request, struct wick_profile *profile,
                  struct filter_outcome *outcome, struct wick_error *err)
{
    if (request->labels.count > 0)
        outcome->keys = label_keys_describe(profile);
    const int status = apply_filter(request, profile, &outcome->unmatched, err);
    outcome->is_empty = wick_profile_count(profile, WICK_PROFILE_SAMPLES) == 0;
    return status;
}

/* Wrappers go last, so that a filter can name one, and hiding a function can uncover one. */
int input_request_edit(const struct input_request *request, struct wick_profile *profile,
                       struct filter_outcome *outcome, struct wick_error *err)
{
    *outcome = (struct filter_outcome){0};
    const bool skips_allocators = arguments_flag(request->arguments, &option_skip_allocators);
    if (!input_request_has_filter(request) && !skips_allocators)
        return WICK_OK;
    const int pruned = wick_profile_apply_drop_frames(profile, err);
    if (pruned == WICK_ERR_MEMORY)
        return pruned;
    if (pruned != WICK_OK)
        cli_note("the profile's drop_frames was not applied: %s", err->message);
    const int status =
        input_request_has_filter(request) ? filter(request, profile, outcome, err) : WICK_OK;
    return status == WICK_OK && skips_allocators ? wrappers_skip(profile, err) : status;
}

void input_request_explain(const struct input_request *request,
                           const struct filter_outcome *outcome)
{
    const unsigned unmatched = outcome->unmatched;
    if (unmatched & WICK_FILTER_FOCUS)
        cli_note("--focus '%s' matches nothing", request->focus);
    if (unmatched & WICK_FILTER_IGNORE)
        cli_note("--ignore '%s' matches nothing", request->ignore);
    if (unmatched & WICK_FILTER_HIDE)
        cli_note("--hide '%s' matches nothing", request->hide);
    if (unmatched & WICK_FILTER_LABELS)
        cli_note("--label matches nothing; %s", outcome->keys.text);
    if (outcome->is_empty && !unmatched)
        cli_note("the filters leave no samples");
}
