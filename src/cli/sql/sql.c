/* sql.c: `wick sql`. */
#include "base/file.h"
#include "cli/read/inputs.h"
#include "cli/sql/failure.h"
#include "cli/sql/prompt.h"
#include "input/input.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

enum { MAX_SCRIPT_MIB = 64 };

static const struct command_option option_csv = {.name = "csv",
                                                 .help = "print CSV, with a heading"};
static const struct command_option option_file = {
    .name = "file", .letter = 'f', .value = "FILE", .help = "run the statements in FILE"};
static const struct command_option option_param = {
    .name = "param",
    .letter = 'p',
    .value = "NAME=VALUE",
    .help = "give :NAME its value, which needs no quoting for SQL; may be repeated"};
static const struct command_option option_db = {
    .name = "db",
    .value = "FILE",
    .help = "open or create this SQLite database, to keep results or join with them"};
static const struct command_option option_tables = {
    .name = "tables", .help = "list the tables, with their arguments and columns"};

static int read_parameters(struct shell *shell, const struct arguments *arguments)
{
    vec_for_each (given, &arguments->options) {
        if (given->option != &option_param)
            continue;
        const char *const name = given->value + (*given->value && strchr(":@$?", *given->value));
        const size_t length = strcspn(name, "=");
        if (length == 0 || !name[length])
            return cli_usage_error(&command_sql, "--param takes NAME=VALUE, not '%s'",
                                   given->value);
        if (!vec_push(&shell->parameters,
                      ((struct shell_parameter){name, length, name + length + 1}))) {
            cli_note("out of memory");
            return EXIT_FAILURE;
        }
    }
    return EXIT_SUCCESS;
}

/* SQLite ends a comment only at LF, so lines that all end in CR would vanish into the first. */
static void mend_line_ends(char *text)
{
    if (!strchr(text, '\n'))
        for (char *at = text; (at = strchr(at, '\r'));)
            *at = '\n';
}

static int read_script(const char *path, byte_vec *text, struct wick_error *err)
{
    const int fd = strcmp(path, "-") == 0 ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_NOCTTY);
    if (fd < 0)
        return wick_fail_errno(err, "cannot open it");
    int status = WICK_OK;
    if (!file_read_all(fd, (size_t)MAX_SCRIPT_MIB << 20, text))
        status = errno == EFBIG ? wick_fail(err, WICK_ERR_LIMIT, "larger than the limit of %d MiB",
                                            MAX_SCRIPT_MIB)
                                : wick_fail_errno(err, "cannot read it");
    else if (text->count > 0 && memchr(text->items, '\0', text->count))
        status = wick_fail(err, WICK_ERR_FORMAT,
                           "has a NUL byte, so it is not SQL in UTF-8. To read a profile from "
                           "standard input: wick sql \"SELECT * FROM wick_top('-')\"");
    else if (!vec_push(text, '\0'))
        status = wick_fail_memory(err);
    else
        mend_line_ends((char *)text->items);
    close(fd);
    return status;
}

static int run_text(struct shell *shell, const char *text, const char *source)
{
    struct shell_failure failure;
    return shell_run(shell, text, &failure) == WICK_OK ? EXIT_SUCCESS
                                                       : sql_failure_print(&failure, text, source);
}

static int run_script(struct shell *shell, const char *path)
{
    const struct source_title title = source_title(path);
    byte_vec text = {0};
    struct wick_error err;
    int status = EXIT_FAILURE;
    if (read_script(path, &text, &err) != WICK_OK)
        cli_note("%s: %s", title.text, err.message);
    else if (shell_is_blank((const char *)text.items))
        status = cli_usage_error(&command_sql, "%s has no query", title.text);
    else
        status = run_text(shell, (const char *)text.items, title.text);
    vec_free(&text);
    return status;
}

static int run_in(struct shell *shell, const struct arguments *arguments)
{
    const char *const file = arguments_text(arguments, &option_file);
    const char *const query = arguments->n_operands > 0 ? arguments->operands[0] : NULL;
    const bool lists_tables = arguments_flag(arguments, &option_tables);
    if (arguments->n_operands > 1)
        return cli_usage_error(&command_sql, "put the whole query in quotes, and name inputs in "
                                             "it: \"SELECT * FROM wick_top('cpu.pb.gz')\"");
    if (!!file + !!query + lists_tables > 1)
        return cli_usage_error(&command_sql, "give only one of a query, --file and --tables");
    if (query && shell_is_blank(query))
        return cli_usage_error(&command_sql, "the query is empty");

    struct wick_error err;
    if (shell_open(shell, arguments_text(arguments, &option_db), &err) != WICK_OK)
        return cli_fail(&err);
    if (lists_tables)
        return shell_list_tables(shell, &err) == WICK_OK ? EXIT_SUCCESS : cli_fail(&err);
    if (query && strcmp(query, "-") != 0)
        return run_text(shell, query, NULL);
    if (!query && !file && isatty(STDIN_FILENO))
        return sql_prompt(shell);
    return run_script(shell, file ?: "-");
}

static void warn(const char *message)
{
    cli_note("%s", message);
}

static int run(const struct arguments *arguments)
{
    const bool is_csv = arguments_flag(arguments, &option_csv);
    const bool is_json = arguments_flag(arguments, &option_json);
    if (is_csv && is_json)
        return cli_usage_error(&command_sql, "give only one of --csv and --json");
    struct shell shell = {.out = stdout,
                          .warn = warn,
                          .format = is_json  ? GRID_JSON
                                    : is_csv ? GRID_CSV
                                             : GRID_TABLE};
    bool has_period;
    const int status = cli_take_period(arguments, false, &shell.period, &has_period) ?: read_parameters(&shell, arguments) ?: run_in(&shell, arguments);
    shell_close(&shell);
    return status;
}

const struct command command_sql = {
    .name = "sql",
    .summary = "ask about profiles and processes in SQL",
    .operands = "[QUERY]",
    .description = "Runs SQLite statements, in which profiles are tables: wick_top(INPUT), "
                   "wick_tree(INPUT) and the others that --tables lists. With no query, it reads "
                   "standard input, or on a terminal gives a prompt.",
    .options = (const struct command_option *const[]){&option_csv, &option_json, &option_file,
                                                      &option_param, &option_since, &option_until,
                                                      &option_db, &option_tables, NULL},
    .examples =
        (const struct command_example[]){
            {"wick sql \"SELECT * FROM wick_top('cpu.pb.gz') LIMIT 5\"", "the hottest functions"},
            {"wick sql \"SELECT * FROM wick_threads(4242)\"", "every thread's stack"},
            {"wick sql --csv -f report.sql -p dir=profiles", "a saved query, for a spreadsheet"},
            {0},
        },
    .run = run,
};
