/* convert.c: `wick convert` and `wick merge`, which differ only in what they assume. */
#include "base/suggest.h"
#include "cli/output.h"
#include "cli/read/inputs.h"
#include "report/time/firefox.h"
#include "selection/timed.h"

#include <fnmatch.h>

#define BINARY_FORMAT "pprof"
/* It needs times, which the library's writers do not get. */
#define FIREFOX_FORMAT "firefox"

static const struct command_option option_output = {
    .name = "output",
    .letter = 'o',
    .value = "OUT",
    .help = "the file to write, or - for standard output",
};

static const struct command_option option_to = {
    .name = "to",
    .value = "FORMAT",
    .help = "pprof, folded, speedscope or firefox (default: by OUT's extension)",
};

struct target {
    const char *path;
    const char *format;
};

static const char *format_by_extension(const char *path)
{
    static const char *const formats[][2] = {
        {"*.@(pb.gz|pb|pprof|pprof.gz|prof)", BINARY_FORMAT},
        {"*.@(folded|collapsed)", "folded"},
        {"*.@(firefox|gecko).json", FIREFOX_FORMAT},
        {"*.@(speedscope|json)", "speedscope"},
    };
    for (size_t i = 0; i < ARRAY_COUNT(formats); i++)
        if (fnmatch(formats[i][0], path, FNM_EXTMATCH | FNM_CASEFOLD) == 0)
            return formats[i][1];
    return NULL;
}

static const char *format_at(size_t index)
{
    const char *const name = wick_profile_writable_format(index);
    return name || !wick_profile_writable_format(index - 1) ? name : FIREFOX_FORMAT;
}

static int check_format(const struct command *command, const char *format)
{
    struct suggestion suggestion = {.typed = format ? format : ""};
    char known[256] = "";
    const char *name;
    for (size_t i = 0; (name = format_at(i)); i++) {
        if (format && strcmp(format, name) == 0)
            return EXIT_SUCCESS;
        suggestion_consider(&suggestion, name);
        const size_t used = strlen(known);
        snprintf(known + used, sizeof known - used, "%s%s", i ? ", " : "", name);
    }
    if (!format)
        return cli_usage_error(command, "name a format with --to: %s", known);
    if (suggestion.best)
        return cli_usage_error(command, "unknown format '%s'; did you mean '%s'?", format,
                               suggestion.best);
    return cli_usage_error(command, "unknown format '%s'; wick writes %s", format, known);
}

static int print_receipt(struct target target, size_t n_profiles, size_t n_samples, size_t size,
                         bool as_json, struct wick_error *err)
{
    if (as_json)
        return report_json_print(
            json_pack("{s:o, s:s, s:I, s:I, s:I}", "output", report_json_text(target.path),
                      "format", target.format, "bytes", (json_int_t)size, "profiles",
                      (json_int_t)n_profiles, "samples", (json_int_t)n_samples),
            stdout, err);
    if (terminal_of(stderr).width > 0 && !output_is_standard(target.path))
        cli_note("wrote %s: %s of %s, from %zu profile%s", target.path,
                 units_format((int64_t)size, "bytes").text, target.format, n_profiles,
                 n_profiles == 1 ? "" : "s");
    return WICK_OK;
}

static int write_profile(struct target target, const struct report *report,
                         const struct arguments *arguments, struct wick_error *err)
{
    const struct source_title title =
        source_title(arguments->n_operands == 1 ? arguments->operands[0] : "wick");
    const struct wick_write_options options = {.size = sizeof options,
                                               .format = target.format,
                                               .sample_type =
                                                   arguments_text(arguments, &option_type),
                                               .title = title.text};
    void *bytes;
    size_t size;
    int status = wick_profile_write(report->profile, &options, &bytes, &size, err);
    if (status != WICK_OK)
        return status;
    status = output_write(target.path, bytes, size, err);
    free(bytes);
    if (status != WICK_OK)
        return status;
    return print_receipt(target, report->n_profiles, report->profile->samples.count, size,
                         arguments_flag(arguments, &option_json), err);
}

static int visit(void *firefox, struct timed_profile *timed, struct wick_error *err)
{
    return firefox_add(firefox, timed->kind, timed->profile, &timed->times, err);
}

static int write_firefox(struct target target, const struct selection *selection, bool as_json,
                         struct wick_error *err)
{
    const struct source_title title = selection_title(selection, false);
    struct firefox firefox = {title.text, selection->options.kind ?: INPUT_DEFAULT_KIND,
                              .period = input_period(&selection->options)};
    struct timed_walk walk = {.visit = visit, .context = &firefox};
    const char *const kinds[] = {"cpu", "wall", "block", "spans", NULL};
    byte_vec bytes = {0};
    const int status = selection_walk_kinds(selection, kinds + (strcmp(firefox.sampled_kind, "wall") == 0), &walk, err)
                           ?: firefox_write(&firefox, &bytes, err)
                           ?: output_write(target.path, bytes.items, bytes.count, err)
                           ?: print_receipt(target, walk.n_timed, firefox.n_rows, bytes.count, as_json, err);
    if (status == WICK_OK && walk.n_sums > 0)
        cli_note("profiles that have only sums are left out: %zu", walk.n_sums);
    if (status == WICK_OK && walk.n_let_go > 0)
        cli_note("events that have no time are left out: %s",
                 units_format((int64_t)walk.n_let_go, "count").text);
    vec_free(&bytes);
    firefox_free(&firefox);
    return status;
}

static int convert_to_firefox(const struct arguments *arguments, struct target target)
{
    struct cli_selection chosen;
    struct wick_error err;
    int status = cli_select(&chosen, arguments, 0);
    const char *const kind = chosen.selection.options.kind ?: INPUT_DEFAULT_KIND;
    if (status == EXIT_SUCCESS &&
        (selection_has_base(&chosen.selection) || chosen.selection.options.type ||
         (strcmp(kind, "cpu") != 0 && strcmp(kind, "wall") != 0)))
        status = cli_usage_error(
            arguments->command,
            "the firefox format holds the samples of --kind cpu or wall, with waits and "
            "spans as markers. It takes no --type and no base");
    if (status == EXIT_SUCCESS &&
        write_firefox(target, &chosen.selection, arguments_flag(arguments, &option_json), &err) !=
            WICK_OK)
        status = cli_fail(&err);
    cli_selection_free(&chosen);
    return status;
}

/* `assumed` holds what the arguments may leave out. */
static int convert(const struct arguments *arguments, struct target assumed)
{
    const char *const path = arguments_text(arguments, &option_output);
    struct target target = {path ? path : assumed.path, arguments_text(arguments, &option_to)};
    if (!target.path || !*target.path)
        return cli_usage_error(arguments->command, "name the file to write: -o OUT");
    if (!target.format)
        target.format = format_by_extension(target.path);
    if (!target.format)
        target.format = assumed.format;
    if (check_format(arguments->command, target.format) != EXIT_SUCCESS || !target.format)
        return EXIT_USAGE;
    if (arguments_flag(arguments, &option_json) && output_is_standard(target.path))
        return cli_usage_error(arguments->command,
                               "--json and the profile cannot share standard output; use -o FILE");

    struct wick_error err;
    if (output_check(target.path, strcmp(target.format, BINARY_FORMAT) == 0, &err) != WICK_OK)
        return cli_usage_error(arguments->command, "%s", err.message);
    if (strcmp(target.format, FIREFOX_FORMAT) == 0)
        return convert_to_firefox(arguments, target);
    struct report report;
    int status = cli_load(&report, arguments, 0);
    if (status == EXIT_SUCCESS && write_profile(target, &report, arguments, &err) != WICK_OK)
        status = cli_fail(&err);
    report_free(&report);
    return status;
}

static int run_merge(const struct arguments *arguments)
{
    return convert(arguments, (struct target){.format = BINARY_FORMAT});
}

static int run_convert(const struct arguments *arguments)
{
    return convert(arguments, (struct target){.path = "-"});
}

const struct command command_merge = {
    .name = "merge",
    .summary = "add profiles up into one file",
    .operands = "-o OUT [INPUT...]",
    .description = "Writes the sum of the inputs, after any filters. " INPUT_DESCRIPTION,
    .options = (const struct command_option *const[]){&option_output, INPUT_OPTIONS, NULL},
    .examples =
        (const struct command_example[]){
            {"wick merge -o hour.pb.gz --since 1h profiles/", "the last hour's windows"},
            {"wick merge -o change.pb.gz --base old/ new/", "a comparison that pprof can open"},
            {0},
        },
    .hides_comments = true,
    .run = run_merge,
};

const struct command command_convert = {
    .name = "convert",
    .summary = "write profiles in another tool's format",
    .operands = "[INPUT...]",
    .description = "Writes the sum of the inputs, after any filters, to OUT or to standard "
                   "output. " INPUT_DESCRIPTION,
    .options =
        (const struct command_option *const[]){&option_to, &option_output, INPUT_OPTIONS, NULL},
    .examples =
        (const struct command_example[]){
            {"wick convert --to folded | flamegraph.pl > cpu.svg",
             "the newest run, for FlameGraph"},
            {"wick convert -o cpu.speedscope.json", "the same, for speedscope"},
            {"wick convert --to firefox -o run.json", "its timeline, for the Firefox Profiler"},
            {"perf script | wick convert -o cpu.pb.gz -", "perf's samples as pprof"},
            {0},
        },
    .hides_comments = true,
    .run = run_convert,
};
