#include "sql/shell.h"

#include "base/error.h"
#include "base/library.h"
#include "base/text.h"
#include "sql/extension.h"
#include "sql/statement.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>

#define FIRST_WITH_OFFSETS 3038000

enum { BUSY_MS = 5000, STEPS_PER_CHECK = 10000 };

static int fail_in_sqlite(const struct shell *shell, struct wick_error *err)
{
    return wick_fail(err, WICK_ERR_ARGUMENT, "%s", sqlite3_errmsg(shell->db));
}

static void log_message(void *context, int code, const char *message)
{
    const struct shell *const shell = context;
    if (code == SQL_WARNING && shell->warn)
        shell->warn(message);
}

/* SQLite hands the extension its table of functions, through which all later calls go. */
static int connect_to(struct shell *shell, const char *path, struct wick_error *err)
{
    int (*configure)(int, ...);
    int (*add_extension)(void (*)(void));
    int (*open_database)(const char *, sqlite3 **);
    const char *(*explain)(sqlite3 *);
    const struct library_function functions[] = {{"sqlite3_config", &configure},
                                                 {"sqlite3_auto_extension", &add_extension},
                                                 {"sqlite3_open", &open_database},
                                                 {"sqlite3_errmsg", &explain}};
    const int status = library_load((const char *[]){"libsqlite3.so.0", NULL}, "libsqlite3-0",
                                    functions, ARRAY_COUNT(functions), err);
    if (status != WICK_OK)
        return status;
    configure(SQLITE_CONFIG_LOG, log_message, shell);
    if (add_extension((void (*)(void))sqlite3_wicksqlite_init) != SQLITE_OK)
        return wick_fail_memory(err);
    sqlite3 *opened = NULL;
    if (open_database(path, &opened) != SQLITE_OK)
        return wick_fail(err, WICK_ERR_SYSTEM, "%s: %s", path, explain(opened));
    shell->db = opened;
    return WICK_OK;
}

/* SQLite forgets an interrupt that comes just before a statement starts. */
static int is_interrupted(void *shell)
{
    return ((const struct shell *)shell)->is_interrupted;
}

int shell_open(struct shell *shell, const char *path, struct wick_error *err)
{
    sql_default_period = shell->period;
    const int status = connect_to(shell, path ?: ":memory:", err);
    if (status != WICK_OK)
        return status;
    /* The file may be a stranger's. */
    sqlite3_db_config(shell->db, SQLITE_DBCONFIG_DEFENSIVE, 1, NULL);
    sqlite3_db_config(shell->db, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL);
    sqlite3_progress_handler(shell->db, STEPS_PER_CHECK, is_interrupted, shell);
    sqlite3_busy_timeout(shell->db, BUSY_MS);
    if (path && sqlite3_exec(shell->db, "SELECT 1 FROM sqlite_master LIMIT 0", NULL, NULL, NULL))
        return wick_fail(err, WICK_ERR_FORMAT, "%s: %s", path, sqlite3_errmsg(shell->db));
    return WICK_OK;
}

void shell_close(struct shell *shell)
{
    if (shell->db)
        sqlite3_close(shell->db);
    shell->db = NULL;
    vec_free(&shell->parameters);
}

/* Only what prints back the same is a number, so that "007" and "1e3" stay names. */
static int bind_value(sqlite3_stmt *statement, int index, const char *value)
{
    char printed[64];
    const int64_t integer = strtoll(value, NULL, 10);
    snprintf(printed, sizeof printed, "%" PRId64, integer);
    if (strcmp(printed, value) == 0)
        return sqlite3_bind_int64(statement, index, integer);
    const char *const point = strchr(value, '.');
    const double real = strtod(value, NULL);
    snprintf(printed, sizeof printed, "%.*f", point ? (int)strlen(point + 1) : 0, real);
    if (point && strcmp(printed, value) == 0)
        return sqlite3_bind_double(statement, index, real);
    return sqlite3_bind_text(statement, index, value, -1, SQLITE_STATIC);
}

static int bind_parameters(const struct shell *shell, sqlite3_stmt *statement,
                           struct wick_error *err)
{
    for (int i = 1; i <= sqlite3_bind_parameter_count(statement); i++) {
        char number[16];
        snprintf(number, sizeof number, "?%d", i);
        const char *const name = sqlite3_bind_parameter_name(statement, i) ?: number;
        const char *value = NULL;
        vec_for_each (parameter, &shell->parameters)
            if (parameter->name_length == strlen(name + 1) &&
                memcmp(parameter->name, name + 1, parameter->name_length) == 0)
                value = parameter->value;
        if (!value)
            return wick_fail(err, WICK_ERR_ARGUMENT, "%s has no value; give --param %s=VALUE", name,
                             name + 1);
        if (bind_value(statement, i, value) != SQLITE_OK)
            return fail_in_sqlite(shell, err);
    }
    return WICK_OK;
}

/* People get 15 digits, and programs as many as it takes to read the same number back. */
static void add_real(struct grid *grid, double real)
{
    char text[40];
    int digits = 15;
    do
        snprintf(text, sizeof text, "%.*g", digits++, real);
    while (grid->format != GRID_TABLE && digits <= 17 && strtod(text, NULL) != real);
    if (isinf(real))
        snprintf(text, sizeof text, "%s9e999", real < 0 ? "-" : "");
    else if (!strpbrk(text, ".e"))
        memcpy(text + strlen(text), ".0", sizeof ".0");
    grid_add_cell(grid, GRID_NUMBER, text);
}

static void add_bytes(struct grid *grid, const unsigned char *bytes, size_t size)
{
    char *const text = malloc(2 * size + sizeof "x''");
    if (!text) {
        grid->has_failed = true;
        return;
    }
    char *at = stpcpy(text, "x'");
    for (size_t i = 0; i < size; i++)
        at += snprintf(at, sizeof "ff", "%02x", bytes[i]);
    memcpy(at, "'", sizeof "'");
    grid_add_cell(grid, GRID_TEXT, text);
    free(text);
}

static void add_cell(struct grid *grid, sqlite3_stmt *statement, int column)
{
    const int type = sqlite3_column_type(statement, column);
    if (type == SQLITE_FLOAT) {
        add_real(grid, sqlite3_column_double(statement, column));
        return;
    }
    const unsigned char *const bytes = type == SQLITE_BLOB ? sqlite3_column_blob(statement, column)
                                                           : sqlite3_column_text(statement, column);
    const size_t size = (size_t)sqlite3_column_bytes(statement, column);
    if (type == SQLITE_NULL)
        grid_add_cell(grid, GRID_NULL, "");
    else if (!bytes && (type != SQLITE_BLOB || size > 0))
        grid->has_failed = true;
    else if (type == SQLITE_BLOB || memchr(bytes, '\0', size))
        add_bytes(grid, bytes, size);
    else
        grid_add_cell(grid, type == SQLITE_TEXT ? GRID_TEXT : GRID_NUMBER, (const char *)bytes);
}

static int print_rows(struct shell *shell, sqlite3_stmt *statement, struct wick_error *err)
{
    int step = sqlite3_step(statement);
    const int n_columns = sqlite3_column_count(statement);
    if (step != SQLITE_ROW && step != SQLITE_DONE)
        return fail_in_sqlite(shell, err);
    if (n_columns == 0)
        return WICK_OK;
    if (shell->n_results++ > 0 && shell->format != GRID_JSON)
        putc('\n', shell->out);
    struct grid grid = grid_start(shell->out, shell->format);
    for (int i = 0; i < n_columns; i++)
        grid_add_column(&grid, sqlite3_column_name(statement, i) ?: "");
    for (; step == SQLITE_ROW && !grid.has_failed && !ferror(shell->out);
         step = sqlite3_step(statement))
        for (int i = 0; i < n_columns; i++)
            add_cell(&grid, statement, i);
    if (step == SQLITE_ROW || step == SQLITE_DONE)
        return grid_finish(&grid, err);
    grid_abandon(&grid);
    return fail_in_sqlite(shell, err);
}

static const char *skip_blanks(const char *text)
{
    for (;;) {
        if (isspace((unsigned char)*text) || *text == ';') {
            text++;
        } else if (strncmp(text, "--", 2) == 0) {
            text = strchrnul(text, '\n');
        } else if (strncmp(text, "/*", 2) == 0 && strstr(text + 2, "*/")) {
            text = strstr(text + 2, "*/") + 2;
        } else {
            return text;
        }
    }
}

/* SQLite's offset may be into a view's text, and so beyond ours. */
static const char *place_of_error(const struct shell *shell, const char *statement)
{
#if SQLITE_VERSION_NUMBER >= FIRST_WITH_OFFSETS
    const int offset =
        sqlite3_libversion_number() >= FIRST_WITH_OFFSETS ? sqlite3_error_offset(shell->db) : -1;
#else
    const int offset = -1;
    (void)shell;
#endif
    return offset >= 0 && (size_t)offset <= strlen(statement) ? statement + offset : NULL;
}

int shell_run(struct shell *shell, const char *text, struct shell_failure *failure)
{
    struct wick_error *const err = &failure->error;
    int status = WICK_OK;
    while (status == WICK_OK && *(text = skip_blanks(text))) {
        sqlite3_stmt *statement;
        *failure = (struct shell_failure){.statement = text};
        if (shell->is_interrupted)
            return wick_fail(err, WICK_ERR_SYSTEM, "interrupted");
        if (sqlite3_prepare_v2(shell->db, text, -1, &statement, &text) != SQLITE_OK) {
            failure->place = place_of_error(shell, failure->statement);
            return fail_in_sqlite(shell, err);
        }
        if (statement)
            status = bind_parameters(shell, statement, err) ?: print_rows(shell, statement, err);
        sqlite3_finalize(statement);
        fflush(shell->out);
    }
    return status;
}

static int print_table_entry(void *context, int n_values, char **values, char **names)
{
    (void)n_values;
    (void)names;
    const struct shell *shell = context;
    const struct terminal terminal = terminal_of(shell->out);
    fputs(terminal_style(terminal, STYLE_BOLD), shell->out);
    text_print(shell->out, values[0] ?: "");
    fprintf(shell->out, "%s\n    ", terminal_style(terminal, STYLE_PLAIN));
    text_print_wrapped(shell->out, values[1] ?: "", 4, terminal.width);
    return 0;
}

int shell_list_tables(struct shell *shell, struct wick_error *err)
{
    static const char query[] =
        "SELECT t.name || coalesce('(' || group_concat(iif(c.hidden = 1, c.name, NULL), ', ') || "
        "')', ''), group_concat(iif(c.hidden = 1, NULL, c.name), ', ') "
        "FROM (SELECT name FROM pragma_module_list WHERE name GLOB 'wick_*' "
        "UNION SELECT name FROM sqlite_master WHERE type IN ('table', 'view') "
        "UNION SELECT name FROM sqlite_temp_master WHERE type IN ('table', 'view')) AS t, "
        "pragma_table_xinfo(t.name) AS c GROUP BY t.name";
    return sqlite3_exec(shell->db, query, print_table_entry, shell, NULL) == SQLITE_OK
               ? WICK_OK
               : fail_in_sqlite(shell, err);
}

bool shell_is_blank(const char *text)
{
    return !*skip_blanks(text);
}

bool shell_is_complete(const char *text)
{
    return sqlite3_complete(text);
}

void shell_interrupt(struct shell *shell)
{
    shell->is_interrupted = true;
    sqlite3_interrupt(shell->db);
}
