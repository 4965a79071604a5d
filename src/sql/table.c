#include "sql/table.h"

#include "base/error.h"

/* For the planner, which must always prefer a search by key as a join's inner loop. */
enum { ROWS_IN_ALL = 100000, ROWS_BY_KEY = 10 };

struct registration {
    struct sql_connection *connection;
    const struct sql_table *table;
};

struct instance {
    sqlite3_vtab base;
    struct registration registration;
    int n_columns; /* Without the arguments. */
};

struct cursor {
    sqlite3_vtab_cursor base;
    struct sql_scan scan;
    bool is_started, has_row;
    max_align_t state[];
};

static int connect_table(sqlite3 *db, void *context, int argc, const char *const *argv,
                         sqlite3_vtab **made, char **message)
{
    const struct registration *const registration = context;
    const struct sql_table *const table = registration->table;
    /* SQLite refuses to create such a table, but a file can be made to hold one. */
    if (argc != 3 || strcmp(argv[2], table->name) != 0) {
        *message = sqlite3_mprintf("%s cannot be a table of a database", table->name);
        return SQLITE_ERROR;
    }
    sqlite3_str *const text = sqlite3_str_new(db);
    sqlite3_str_appendf(text, "CREATE TABLE x(%s", table->columns);
    for (size_t i = 0; i < SQL_MAX_ARGUMENTS && table->arguments[i]; i++)
        sqlite3_str_appendf(text, ", \"%w\" HIDDEN", table->arguments[i]);
    sqlite3_str_appendall(text, ")");
    char *const declaration = sqlite3_str_finish(text);
    int result = declaration ? sqlite3_declare_vtab(db, declaration) : SQLITE_NOMEM;
    sqlite3_free(declaration);
    if (result != SQLITE_OK || (result = sqlite3_vtab_config(db, SQLITE_VTAB_DIRECTONLY)))
        return result;

    struct instance *const instance = malloc(sizeof *instance);
    if (!instance)
        return SQLITE_NOMEM;
    *instance = (struct instance){.registration = *registration, .n_columns = 1};
    for (const char *at = table->columns; *at; at++)
        instance->n_columns += *at == ',';
    *made = &instance->base;
    return SQLITE_OK;
}

static int disconnect_table(sqlite3_vtab *instance)
{
    free(instance);
    return SQLITE_OK;
}

static bool is_searchable(const struct sql_table *table, sqlite3_index_info *info, int index)
{
    const struct sqlite3_index_constraint *const term = &info->aConstraint[index];
    return term->usable && term->iColumn >= 0 && (table->searched_columns >> term->iColumn & 1) &&
           (term->op <= SQLITE_INDEX_CONSTRAINT_GE || term->op == SQLITE_INDEX_CONSTRAINT_NE) &&
           sqlite3_stricmp(sqlite3_vtab_collation(info, index), "BINARY") == 0;
}

/* A plan has two bytes for each value that `start_cursor` will get: 'a' + column, and operator. */
static int choose_plan(sqlite3_vtab *base, sqlite3_index_info *info)
{
    const struct instance *const instance = (struct instance *)base;
    const struct sql_table *const table = instance->registration.table;
    char plan[2 * (SQL_MAX_ARGUMENTS + SQL_MAX_CONDITIONS) + 1] = "";
    char *end = plan;
    uint32_t named = 0, known = 0;
    int n_conditions = 0;
    bool has_key = false;
    for (int i = 0; i < info->nConstraint; i++) {
        const struct sqlite3_index_constraint *const term = &info->aConstraint[i];
        const bool is_equality = term->op == SQLITE_INDEX_CONSTRAINT_EQ;
        if (term->iColumn >= instance->n_columns && is_equality) {
            const uint32_t bit = 1U << term->iColumn;
            named |= bit;
            if (!term->usable || (known & bit))
                continue;
            known |= bit;
            info->aConstraintUsage[i].omit = true;
        } else if (n_conditions < SQL_MAX_CONDITIONS && is_searchable(table, info, i)) {
            n_conditions++;
            has_key |= is_equality && (table->key_columns >> term->iColumn & 1);
        } else {
            continue;
        }
        *end++ = (char)('a' + term->iColumn);
        *end++ = (char)term->op;
        info->aConstraintUsage[i].argvIndex = (int)(end - plan) / 2;
    }
    if (named != known)
        return SQLITE_CONSTRAINT;
    info->estimatedRows = has_key ? ROWS_BY_KEY : ROWS_IN_ALL / (1 + n_conditions);
    /* Each branch of an OR is planned without the arguments, and must lose to the whole. */
    info->estimatedCost = (double)info->estimatedRows * (known ? 1 : 1e12);
    info->idxStr = sqlite3_mprintf("%s", plan);
    info->needToFreeIdxStr = true;
    return info->idxStr ? SQLITE_OK : SQLITE_NOMEM;
}

static int open_cursor(sqlite3_vtab *base, sqlite3_vtab_cursor **made)
{
    const struct registration *const registration = &((struct instance *)base)->registration;
    struct cursor *const cursor = calloc(1, sizeof *cursor + registration->table->state_size);
    if (!cursor || !(cursor->scan.statement = sql_statement_enter(registration->connection))) {
        free(cursor);
        return SQLITE_NOMEM;
    }
    cursor->scan.table = registration->table;
    cursor->scan.state = cursor->state;
    *made = &cursor->base;
    return SQLITE_OK;
}

static void stop_cursor(struct cursor *cursor)
{
    if (cursor->is_started && cursor->scan.table->stop)
        cursor->scan.table->stop(&cursor->scan);
    memset(cursor->state, 0, cursor->scan.table->state_size);
    cursor->is_started = cursor->has_row = false;
    cursor->scan.row_id = 0;
}

static int close_cursor(sqlite3_vtab_cursor *base)
{
    struct cursor *const cursor = (struct cursor *)base;
    stop_cursor(cursor);
    for (size_t i = 0; i < SQL_MAX_ARGUMENTS; i++)
        sql_value_release(cursor->scan.arguments[i]);
    sql_profile_release(cursor->scan.profile);
    sql_statement_leave(cursor->scan.statement);
    free(cursor);
    return SQLITE_OK;
}

static int report(struct cursor *cursor, int status, const struct wick_error *err)
{
    if (status == WICK_OK)
        return SQLITE_OK;
    if (sql_statement_is_interrupted(cursor->scan.statement))
        return SQLITE_INTERRUPT;
    sqlite3_free(cursor->base.pVtab->zErrMsg);
    cursor->base.pVtab->zErrMsg = sql_message(cursor->scan.table->name, err);
    return SQLITE_ERROR;
}

static int advance_cursor(sqlite3_vtab_cursor *base)
{
    struct cursor *const cursor = (struct cursor *)base;
    struct wick_error err;
    cursor->scan.row_id++;
    return report(cursor, cursor->scan.table->next(&cursor->scan, &cursor->has_row, &err), &err);
}

static int start_cursor(sqlite3_vtab_cursor *base, int plan_number, const char *plan, int argc,
                        sqlite3_value **argv)
{
    (void)plan_number;
    struct cursor *const cursor = (struct cursor *)base;
    struct sql_scan *const scan = &cursor->scan;
    const int n_columns = ((struct instance *)base->pVtab)->n_columns;
    stop_cursor(cursor);
    sqlite3_value *arguments[SQL_MAX_ARGUMENTS] = {0};
    scan->n_conditions = 0;
    for (int i = 0; i < argc; i++, plan += 2) {
        const int column = plan[0] - 'a';
        if (column >= n_columns)
            arguments[column - n_columns] = argv[i];
        else if (sqlite3_value_type(argv[i]) == SQLITE_NULL)
            return SQLITE_OK; /* No comparison with NULL is true. */
        else
            scan->conditions[scan->n_conditions++] =
                (struct sql_condition){column, plan[1], argv[i]};
    }
    for (size_t i = 0; i < SQL_MAX_ARGUMENTS; i++)
        if (!sql_value_keep(&scan->arguments[i], arguments[i]))
            return SQLITE_NOMEM;
    /* As with any function, NULL gives nothing. That is not the same as leaving the input out. */
    if (arguments[0] && !scan->arguments[0])
        return SQLITE_OK;
    struct wick_error err;
    cursor->is_started = true;
    const int status = scan->table->start(scan, &err);
    return status == SQL_LEFT_OUT ? SQLITE_OK : report(cursor, status, &err) ?: advance_cursor(base);
}

static int is_at_end(sqlite3_vtab_cursor *base)
{
    return !((struct cursor *)base)->has_row;
}

static int give_column(sqlite3_vtab_cursor *base, sqlite3_context *result, int column)
{
    struct cursor *const cursor = (struct cursor *)base;
    const int n_columns = ((struct instance *)base->pVtab)->n_columns;
    struct wick_error err;
    if (column < n_columns)
        return report(cursor, cursor->scan.table->column(&cursor->scan, column, result, &err),
                      &err);
    sql_result_value(result, cursor->scan.arguments[column - n_columns]);
    return SQLITE_OK;
}

static int give_row_id(sqlite3_vtab_cursor *base, sqlite3_int64 *id)
{
    *id = ((struct cursor *)base)->scan.row_id;
    return SQLITE_OK;
}

static void unregister(void *registration)
{
    sql_connection_release(((struct registration *)registration)->connection);
    free(registration);
}

int sql_table_register(struct sql_connection *connection, const struct sql_table *table)
{
    /* With no xCreate, CREATE VIRTUAL TABLE cannot name it. */
    static const sqlite3_module module = {
        .xConnect = connect_table,
        .xBestIndex = choose_plan,
        .xDisconnect = disconnect_table,
        .xOpen = open_cursor,
        .xClose = close_cursor,
        .xFilter = start_cursor,
        .xNext = advance_cursor,
        .xEof = is_at_end,
        .xColumn = give_column,
        .xRowid = give_row_id,
    };
    struct registration *const registration = malloc(sizeof *registration);
    if (!registration)
        return SQLITE_NOMEM;
    *registration = (struct registration){connection, table};
    connection->n_holders++;
    return sqlite3_create_module_v2(connection->db, table->name, &module, registration, unregister);
}

int sql_scan_load(struct sql_scan *scan, struct wick_error *err)
{
    const struct sql_request request = {.input = scan->arguments[0],
                                        .kind = scan->arguments[1],
                                        .type = scan->arguments[2],
                                        .since = scan->arguments[3],
                                        .until = scan->arguments[4]};
    return sql_profile_get(scan->statement, &request, &scan->profile, err);
}

sqlite3_value *sql_scan_key(const struct sql_scan *scan, int column, int type)
{
    for (size_t i = 0; i < scan->n_conditions; i++) {
        const struct sql_condition *const condition = &scan->conditions[i];
        if (condition->column == column && condition->op == SQLITE_INDEX_CONSTRAINT_EQ &&
            sqlite3_value_type(condition->value) == type)
            return condition->value;
    }
    return NULL;
}
