/* symbolize.c: `wick symbolize`. */
#include "binaries/symbolize.h"
#include "cli/output.h"
#include "cli/read/inputs.h"

#include <unistd.h>

static const struct command_option option_output = {
    .name = "output",
    .letter = 'o',
    .value = "OUT",
    .help = "the pprof file to write, or - for standard output",
};

static const struct command_option option_binary = {
    .name = "binary",
    .value = "PATH",
    .help = "a binary, a debug file or a directory of them, to try first; may be repeated",
};

static const char *const outcome_texts[][2] = {
    [MATCH_NO_FILE] = {"missing", "no file found; give it, or its debug file, with --binary"},
    [MATCH_UNPROVEN] = {"unproven", "the profile has no build id for it"},
    [MATCH_OTHER_BUILD] =
        {"other build", "the file of that name is another build; give the right one with --binary"},
    [MATCH_LIKENESS] = {"likeness", "matched by layout and call sites, as there is no build id"},
    [MATCH_BUILD_ID] = {"build id", "matched by build id"},
};

static void print_outcome(const struct symbolize_outcome *outcome, void *context)
{
    (void)context;
    const char *text = outcome_texts[outcome->match][1];
    if (outcome->source)
        cli_note("%s: %zu of %zu addresses improved from %s, %s", basename(outcome->filename),
                 outcome->n_improved, outcome->n_wanted, outcome->source, text);
    else if (outcome->filename[0] != '[')
        cli_note("%s: %s", outcome->filename, text);
}

/* The array becomes NULL if memory runs out. */
static void describe_outcome(const struct symbolize_outcome *outcome, void *context)
{
    json_t **const mappings = context;
    json_t *const row = json_pack(
        "{s:o, s:o, s:s, s:o, s:I, s:I}", "file", report_json_text(outcome->filename), "build_id",
        report_json_text(outcome->build_id), "match", outcome_texts[outcome->match][0], "source",
        outcome->source ? report_json_text(outcome->source) : json_null(), "wanted",
        (json_int_t)outcome->n_wanted, "improved", (json_int_t)outcome->n_improved);
    if (json_array_append_new(*mappings, row) != 0) {
        json_decref(*mappings);
        *mappings = NULL;
    }
}

static int symbolize(struct report *report, struct mapped_file_search search, const char *path,
                     bool as_json, struct wick_error *err)
{
    json_t *mappings = json_array();
    const struct symbolize_options options = {
        search, true, as_json ? describe_outcome : print_outcome, &mappings};
    void *bytes = NULL;
    size_t size;

    int status = symbolize_profile(&report->profile, &options, err);
    if (status == WICK_OK)
        status = wick_profile_compact(report->profile, err);
    if (status == WICK_OK)
        status = wick_profile_serialize(report->profile, WICK_ENCODING_GZIP, &bytes, &size, err);
    if (status == WICK_OK)
        status = output_write(path, bytes, size, err);
    if (status == WICK_OK && as_json)
        status = report_json_print(
            json_pack("{s:o, s:O}", "output", report_json_text(path), "mappings", mappings), stdout,
            err);
    json_decref(mappings);
    free(bytes);
    return status;
}

static int run(const struct arguments *arguments)
{
    const char *path = arguments_text(arguments, &option_output);
    const bool as_json = arguments_flag(arguments, &option_json);
    struct wick_error err;
    if (!path || !*path || (as_json && output_is_standard(path)))
        return cli_usage_error(&command_symbolize, "name the file to write: -o OUT");
    if (output_check(path, true, &err) != WICK_OK)
        return cli_usage_error(&command_symbolize, "%s", err.message);

    const char *places[arguments->options.count + 1];
    struct mapped_file_search search = {.places = places, .accepts_likeness = true};
    vec_for_each (given, &arguments->options) {
        if (given->option != &option_binary)
            continue;
        places[search.n_places++] = given->value;
        if (access(given->value, R_OK) != 0) {
            error_set_errno(&err, "%s", given->value);
            return cli_fail(&err);
        }
    }

    struct cli_selection chosen;
    struct report report = {0};
    int status = cli_select(&chosen, arguments, 0);
    chosen.selection.keeps_missing_names = true; /* So that the outcome covers every mapping. */
    if (status == EXIT_SUCCESS && (selection_load(&chosen.selection, &report, &err) != WICK_OK ||
                                   symbolize(&report, search, path, as_json, &err) != WICK_OK))
        status = cli_fail(&err);
    report_free(&report);
    cli_selection_free(&chosen);
    return status;
}

const struct command command_symbolize = {
    .name = "symbolize",
    .summary = "add names and lines to a profile that lacks them",
    .operands = "-o OUT [INPUT...]",
    .description =
        "Takes names, lines and inlined frames from the binaries or debug files that have "
        "the profile's build ids. " INPUT_DESCRIPTION,
    .options =
        (const struct command_option *const[]){&option_output, &option_binary, &option_kind,
                                               &option_since, &option_until, &option_json, NULL},
    .examples =
        (const struct command_example[]){
            {"wick symbolize --binary server.debug -o named.pb.gz cpu.pb.gz",
             "a profile of a stripped binary"},
            {"wick symbolize -o cpu.pb.gz cpu.prof",
             "a gperftools profile, on the machine that made it"},
            {0},
        },
    .run = run,
};
