/* flame.c: `wick flame`. */
#include "report/svg/flame.h"
#include "cli/output.h"
#include "cli/read/inputs.h"
#include "viewer/viewer.h"

#include <fnmatch.h>

#define DEFAULT_PATH "flame.html"

static const struct command_option option_output = {
    .name = "output",
    .letter = 'o',
    .value = "OUT",
    .help = "the .html or .svg file to write, or - for standard output (default: " DEFAULT_PATH ")",
};

static bool has_extension(const char *path, const char *pattern)
{
    return fnmatch(pattern, path, FNM_EXTMATCH | FNM_CASEFOLD) == 0;
}

static int make_svg(const struct selection *selection, byte_vec *bytes, struct wick_error *err)
{
    const struct source_title base = selection_title(selection, true);
    const struct source_title filter = selection_filter_text(selection);
    char title[4 * sizeof base.text];
    snprintf(title, sizeof title, "%s%s%s%s%s", selection_title(selection, false).text,
             *base.text ? " against " : "", base.text, *filter.text ? " with " : "", filter.text);

    char *text = NULL;
    size_t size = 0;
    FILE *const out = open_memstream(&text, &size);
    if (!out)
        return wick_fail_memory(err);
    struct report report;
    const int status =
        selection_load(selection, &report, err) ?: flame_svg_write(&report, title, out, err);
    report_free(&report);
    const bool has_failed = ferror(out);
    const bool is_whole = fclose(out) == 0 && !has_failed;
    *bytes = (byte_vec){(uint8_t *)text, size, size};
    return status == WICK_OK && !is_whole ? wick_fail_memory(err) : status;
}

static int print_receipt(const struct arguments *arguments, const char *path, bool is_svg,
                         size_t size, struct wick_error *err)
{
    if (arguments_flag(arguments, &option_json))
        return report_json_print(json_pack("{s:o, s:s, s:I}", "output", report_json_text(path),
                                           "format", is_svg ? "svg" : "html", "bytes",
                                           (json_int_t)size),
                                 stdout, err);
    const bool is_news = !arguments_text(arguments, &option_output);
    if (is_news || (terminal_of(stderr).width > 0 && !output_is_standard(path)))
        cli_note("wrote %s (%s); open it in a browser", path,
                 units_format((int64_t)size, "bytes").text);
    return WICK_OK;
}

static int run(const struct arguments *arguments)
{
    const char *const path = arguments_text(arguments, &option_output) ?: DEFAULT_PATH;
    /* A profile's name here is a slip that would overwrite it. */
    if (!*path || has_extension(path, "*.@(gz|pb|pprof|prof|folded|json|png|pdf)"))
        return cli_usage_error(arguments->command, "-o takes an .html or .svg file, not '%s'",
                               path);
    if (arguments_flag(arguments, &option_json) && output_is_standard(path))
        return cli_usage_error(arguments->command,
                               "--json and the page cannot share standard output; use -o FILE");
    struct wick_error err;
    if (output_check_place(path, &err) != WICK_OK)
        return cli_fail(&err);

    const bool is_svg = has_extension(path, "*.svg");
    byte_vec bytes = {0};
    struct cli_selection chosen;
    int status = cli_select(&chosen, arguments, 0);
    if (status == EXIT_SUCCESS &&
        ((is_svg ? make_svg : viewer_write_page)(&chosen.selection, &bytes, &err) != WICK_OK ||
         output_write(path, bytes.items, bytes.count, &err) != WICK_OK ||
         print_receipt(arguments, path, is_svg, bytes.count, &err) != WICK_OK))
        status = cli_fail(&err);
    cli_selection_free(&chosen);
    vec_free(&bytes);
    return status;
}

const struct command command_flame = {
    .name = "flame",
    .summary = "write a flame graph as one HTML or SVG file",
    .operands = "[INPUT...]",
    .description = "Writes the viewer and the profile as one page that works offline. For a "
                   "directory it holds every kind, and a timeline. An .svg file is a still "
                   "picture. " INPUT_DESCRIPTION,
    .options = (const struct command_option *const[]){&option_output, INPUT_OPTIONS, NULL},
    .examples =
        (const struct command_example[]){
            {"wick flame", "the newest run, as " DEFAULT_PATH},
            {"wick flame -o change.html --base old/ new/", "what grew and what shrank"},
            {"wick flame -o heap.svg --kind heap", "a picture of the live heap"},
            {0},
        },
    .run = run,
};
