#include "cli/read/inputs.h"

#include "base/clock.h"
#include "base/datetime.h"
#include "cli/live_wait.h"
#include "cli/read/gate.h"

const struct command_option option_kind = {
    .name = "kind",
    .value = "KIND",
    .help = "which of a directory's or a process's profiles to read,"
            " such as heap, spans or a custom profile's "
            "name (default: " INPUT_DEFAULT_KIND "; for usage, heap)",
};

const struct command_option option_type = {
    .name = "type",
    .value = "TYPE",
    .help = "the sample type to count, such as samples (default: the one the profile prefers)",
};

const struct command_option option_focus = {
    .name = "focus",
    .value = "REGEX",
    .help = "keep only stacks with a matching function or file",
};

const struct command_option option_ignore = {
    .name = "ignore",
    .value = "REGEX",
    .help = "leave out stacks with a matching function or file",
};

const struct command_option option_hide = {
    .name = "hide",
    .value = "REGEX",
    .help = "give matching functions' cost to their callers",
};

const struct command_option option_show = {
    .name = "show",
    .value = "REGEX",
    .help = "hide all but the matching functions",
};

const struct command_option option_own = {
    .name = "own",
    .help = "give the cost of libc, standard libraries and other system code to the program's own "
            "functions",
};

const struct command_option option_skip_allocators = {
    .name = "skip-allocators",
    .help = "give the cost of wrappers such as xmalloc and std::vector to their callers",
};

const struct command_option option_label_filter = {
    .name = "label",
    .value = "KEY=VALUE",
    .help = "keep only samples with this label, or with KEY= those that lack it; may be repeated",
};

const struct command_option option_since = {
    .name = "since",
    .value = "TIME",
    .help = "count only what happened from TIME on: an age such as 10m, or 14:30:05.250, or "
            "2026-12-25T14:30",
};

const struct command_option option_until = {
    .name = "until",
    .value = "TIME",
    .help = "count only what happened before TIME",
};

const struct command_option option_tid = {
    .name = "tid",
    .value = "ID",
    .help = "count only this thread",
};

const struct command_option option_base_since = {
    .name = "base-since",
    .value = "TIME",
    .help = "show the change from the period that starts at TIME, in the same inputs or in --base",
};

const struct command_option option_base_until = {
    .name = "base-until",
    .value = "TIME",
    .help = "where that period ends (default: at --since)",
};

const struct command_option option_base = {
    .name = "base",
    .value = "INPUT",
    .help = "show the change from INPUT; may be repeated",
};

const struct command_option option_normalize = {
    .name = "normalize",
    .help = "first scale the total to the base's",
};

const struct command_option option_no_symbols = {
    .name = "no-symbols",
    .help = "do not look in binaries for missing names",
};

const struct command_option option_json = {
    .name = "json",
    .help = "print JSON, with whole names and raw units",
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

static void end_progress(void *progress)
{
    live_wait_end();
    progress_clear(progress);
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

static bool take_time(const struct arguments *arguments, const struct command_option *option,
                      int64_t *time_ns)
{
    static int64_t now_ns; /* So that equal ages are one moment. */
    now_ns = now_ns ?: clock_ns(CLOCK_REALTIME);
    const char *const text = arguments_text(arguments, option);
    if (!text || datetime_parse(text, now_ns, time_ns))
        return true;
    cli_usage_error(arguments->command,
                    "--%s takes an age such as 10m or 2d, or a time such as 14:30 or "
                    "2026-12-25T14:30:00Z, not '%s'",
                    option->name, text);
    return false;
}

int cli_take_period(const struct arguments *arguments, bool is_base, struct period *period,
                    bool *is_given)
{
    const struct command_option *const since = is_base ? &option_base_since : &option_since;
    const struct command_option *const until = is_base ? &option_base_until : &option_until;
    *period = PERIOD_ALWAYS;
    *is_given = arguments_text(arguments, since) || arguments_text(arguments, until);
    if (!take_time(arguments, since, &period->since_ns) ||
        !take_time(arguments, until, &period->until_ns))
        return EXIT_USAGE;
    if (period->since_ns >= period->until_ns)
        return cli_usage_error(arguments->command, "--%s must be earlier than --%s", since->name,
                               until->name);
    return EXIT_SUCCESS;
}

/* Of two periods of the same inputs, the later begins where the earlier ends, unless both say. */
static int take_periods(struct selection *selection, const struct arguments *arguments)
{
    struct period *const own = &selection->options.period, *const base = &selection->base_period;
    const int status = cli_take_period(arguments, false, own, &selection->options.has_period)
                           ?: cli_take_period(arguments, true, base, &selection->has_base_period);
    if (status != EXIT_SUCCESS || !selection->has_base_period || selection->n_bases > 0)
        return status;
    if (base->until_ns == INT64_MAX && own->since_ns > base->since_ns)
        base->until_ns = own->since_ns;
    else if (own->since_ns == INT64_MIN && base->until_ns < own->until_ns)
        own->since_ns = base->until_ns;
    else if (!selection->options.has_period)
        return cli_usage_error(arguments->command,
                               "--base-since needs --since or --base-until, to say where the base "
                               "ends");
    selection->options.has_period = true;
    return EXIT_SUCCESS;
}

/* Tries the filters on an empty profile, so that a slip shows before a long merge or fetch. */
static int check_filter(const struct arguments *arguments, const struct wick_filter *filter)
{
    struct wick_profile *const empty = wick_profile_new();
    struct wick_error err;
    const int status = wick_profile_filter(empty, filter, NULL, &err);
    wick_profile_free(empty);
    if (status == WICK_ERR_ARGUMENT)
        return cli_usage_error(arguments->command, "%s", err.message);
    return status == WICK_OK ? EXIT_SUCCESS : cli_fail(&err);
}

int cli_select(struct cli_selection *chosen, const struct arguments *arguments,
               size_t first_operand)
{
    *chosen = (struct cli_selection){0};
    if (!gather_values(arguments, &option_base, &chosen->bases) ||
        !gather_values(arguments, &option_label_filter, &chosen->labels) ||
        !gather_pattern(arguments, &option_focus, &chosen->patterns[0]) ||
        !gather_pattern(arguments, &option_ignore, &chosen->patterns[1]) ||
        !gather_pattern(arguments, &option_hide, &chosen->patterns[2]) ||
        !gather_pattern(arguments, &option_show, &chosen->patterns[3])) {
        cli_note("out of memory");
        return EXIT_FAILURE;
    }
    struct selection *const selection = &chosen->selection;
    *selection = (struct selection){
        .inputs = (const char *const *)arguments->operands + first_operand,
        .n_inputs = arguments->n_operands - first_operand,
        .bases = chosen->bases.items,
        .n_bases = chosen->bases.count,
        .options = {.kind = arguments_text(arguments, &option_kind),
                    .type = arguments_text(arguments, &option_type),
                    .preferred_kind = arguments->command->preferred_kind,
                    /* A check must not pass for want of a window. */
                    .is_strict = arguments_text(arguments, &option_fail_above) ||
                                 arguments_text(arguments, &option_fail_growth),
                    .hides_comments = arguments->command->hides_comments ||
                                      arguments_flag(arguments, &option_json),
                    .warn = warn,
                    .progress = show_progress,
                    .finished = end_progress,
                    .context = &chosen->progress,
                    .live_wait = &live_wait_for_user},
        .filter = {sizeof selection->filter, chosen->patterns[0], chosen->patterns[1],
                   chosen->patterns[2], chosen->labels.items, chosen->labels.count,
                   chosen->patterns[3]},
        .is_own = arguments_flag(arguments, &option_own),
        .skips_allocators = arguments_flag(arguments, &option_skip_allocators),
        .keeps_missing_names = arguments_flag(arguments, &option_no_symbols),
        .normalizes = arguments_flag(arguments, &option_normalize),
    };

    int64_t tid = 0;
    if (take_periods(selection, arguments) != EXIT_SUCCESS ||
        !arguments_integer(arguments, &option_tid, 1, INT32_MAX, &tid))
        return EXIT_USAGE;
    selection->options.tid = (int32_t)tid;
    if (selection->has_base_period)
        selection->options.cache = &chosen->cache;
    if (selection->normalizes && !selection_has_base(selection))
        return cli_usage_error(arguments->command, "--normalize needs --base");
    return check_filter(arguments, &selection->filter);
}

void cli_selection_free(struct cli_selection *chosen)
{
    vec_free(&chosen->bases);
    vec_free(&chosen->labels);
    source_cache_free(&chosen->cache);
    for (size_t i = 0; i < ARRAY_COUNT(chosen->patterns); i++)
        free(chosen->patterns[i]);
}

int cli_try_to_load(struct report *report, const struct arguments *arguments, size_t first_operand,
                    struct wick_error *err)
{
    *report = (struct report){0};
    struct cli_selection chosen;
    int status = cli_select(&chosen, arguments, first_operand);
    if (status == EXIT_SUCCESS && selection_load(&chosen.selection, report, err) != WICK_OK)
        status = EXIT_FAILURE;
    else
        err->code = WICK_OK;
    cli_selection_free(&chosen);
    return status;
}

int cli_load(struct report *report, const struct arguments *arguments, size_t first_operand)
{
    struct wick_error err;
    const int status = cli_try_to_load(report, arguments, first_operand, &err);
    return err.code == WICK_OK ? status : cli_fail(&err);
}
