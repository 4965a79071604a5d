#include "sql/usage.h"

#include "base/error.h"
#include "profile/model.h"
#include "sql/ranking.h"

#define NAME "wick_usage"

enum { INPUT, FUNCTION, KIND, TYPE, SINCE, UNTIL, N_ARGUMENTS };

/* What SQLite keeps under a negative number lasts until the statement's run ends. */
enum { CALLS_KEY = -0x7769636b };

/* Ranking every function costs about as much as this many searches for one. */
enum { MAX_SEARCHES = 8 };

/* Shared by all the calls in one run. */
struct calls {
    struct sql_statement *statement;
    struct sql_request request;
    struct sql_profile *profile;
};

static void free_calls(void *kept)
{
    struct calls *const calls = kept;
    sql_request_release(&calls->request);
    sql_profile_release(calls->profile);
    sql_statement_leave(calls->statement);
    free(calls);
}

/* Returns NULL if memory ran out. */
static struct calls *find_calls(sqlite3_context *context)
{
    struct calls *calls = sqlite3_get_auxdata(context, CALLS_KEY);
    if (calls || !(calls = calloc(1, sizeof *calls)))
        return calls;
    calls->request.prefers_heap = true;
    calls->statement = sql_statement_enter(sqlite3_user_data(context));
    if (!calls->statement) {
        free(calls);
        return NULL;
    }
    sqlite3_set_auxdata(context, CALLS_KEY, calls, free_calls);
    return sqlite3_get_auxdata(context, CALLS_KEY);
}

/* Whether a report shows this name for exactly the functions that have it. */
static bool is_searchable(const struct wick_profile *profile, const char *name)
{
    return !*profile->texts[WICK_PROFILE_DROP_FRAMES] && *name != '[' && *name != '<';
}

/* `name` is the profile's own copy. Returns false, leaving the ranking to say why, if it cannot. */
static bool search(const struct wick_profile *profile, size_t type, const char *name, int64_t *sum)
{
    bool *const has_name = calloc(profile->locations.count + 1, sizeof *has_name);
    bool is_sound = has_name != NULL;
    for (size_t i = 0; is_sound && i < profile->locations.count; i++) {
        const struct wick_location location = profile_location(profile, i);
        for (size_t j = 0; j < location.n_lines; j++)
            has_name[i + 1] |=
                profile->functions.items[location.lines[j].function - 1].name == name;
    }
    *sum = 0;
    for (size_t i = 0; is_sound && i < profile->samples.count; i++) {
        const struct wick_sample sample = profile_sample(profile, i);
        size_t at = 0;
        while (at < sample.n_locations && !has_name[sample.locations[at]])
            at++;
        is_sound =
            at == sample.n_locations || !__builtin_add_overflow(*sum, sample.values[type], sum);
    }
    free(has_name);
    return is_sound;
}

/* A plot asks each of thousands of profiles about one function, so that is made cheap. */
static bool measure_alone(struct sql_profile *asked, const char *name, size_t size, int64_t *value)
{
    const struct wick_profile *const profile = asked->profile;
    size_t type;
    if (++asked->n_usages > MAX_SEARCHES || !is_searchable(profile, name) ||
        wick_profile_find_sample_type(profile, asked->type, &type, NULL) != WICK_OK)
        return false;
    const uint32_t number = interner_find(&profile->strings, name, size);
    *value = 0;
    return number == INTERNER_NONE ||
           search(profile, type, interner_text(&profile->strings, number), value);
}

static int measure(struct sql_profile *profile, sqlite3_value *function, int64_t *value,
                   struct wick_error *err)
{
    const char *const name = (const char *)sqlite3_value_text(function);
    const size_t size = (size_t)sqlite3_value_bytes(function);
    if (size == 0)
        return wick_profile_usage(profile->profile, profile->type, "", value, NULL, err);
    if (name && measure_alone(profile, name, size, value))
        return WICK_OK;
    const struct sql_ranking *ranking;
    const int status = sql_ranking_of(profile, &ranking, err);
    const struct top_row *const row = ranking ? sql_ranking_find(ranking, function) : NULL;
    *value = row ? row->cum : 0;
    return status;
}

static void usage(sqlite3_context *context, int argc, sqlite3_value **argv)
{
    if (sqlite3_value_type(argv[INPUT]) == SQLITE_NULL ||
        sqlite3_value_type(argv[FUNCTION]) == SQLITE_NULL)
        return;
    struct calls *const calls = find_calls(context);
    if (!calls || !sql_value_keep(&calls->request.input, argv[INPUT]) ||
        !sql_value_keep(&calls->request.kind, argc > KIND ? argv[KIND] : NULL) ||
        !sql_value_keep(&calls->request.type, argc > TYPE ? argv[TYPE] : NULL) ||
        !sql_value_keep(&calls->request.since, argc > SINCE ? argv[SINCE] : NULL) ||
        !sql_value_keep(&calls->request.until, argc > UNTIL ? argv[UNTIL] : NULL)) {
        sqlite3_result_error_nomem(context);
        return;
    }
    struct wick_error err;
    int64_t value;
    const int status = sql_profile_get(calls->statement, &calls->request, &calls->profile, &err);
    if (status == SQL_LEFT_OUT)
        return;
    if (status == WICK_OK && measure(calls->profile, argv[FUNCTION], &value, &err) == WICK_OK) {
        sql_result_amount(context, value, sql_profile_unit(calls->profile));
    } else if (sql_statement_is_interrupted(calls->statement)) {
        sqlite3_result_error_code(context, SQLITE_INTERRUPT);
    } else {
        char *const message = sql_message(NAME, &err);
        sqlite3_result_error(context, message ?: NAME ": out of memory", -1);
        sqlite3_free(message);
    }
}

/* SQLite marks a call as coming from the schema only if it knows the function as it reads that. */
static int forget_schemas(sqlite3 *db)
{
    int was_writable = 0;
    sqlite3_db_config(db, SQLITE_DBCONFIG_WRITABLE_SCHEMA, -1, &was_writable);
    const int result = sqlite3_exec(db, "PRAGMA writable_schema = RESET", NULL, NULL, NULL);
    sqlite3_db_config(db, SQLITE_DBCONFIG_WRITABLE_SCHEMA, was_writable, NULL);
    return result;
}

int sql_usage_register(struct sql_connection *connection)
{
    /* In a CHECK, SQLite enforces DIRECTONLY only on a deterministic function. This one is that
     * within a run, and nothing that outlasts a run may use it. */
    const int flags = SQLITE_UTF8 | SQLITE_DIRECTONLY | SQLITE_DETERMINISTIC;
    int result = SQLITE_OK;
    for (int argc = KIND; result == SQLITE_OK && argc <= N_ARGUMENTS; argc++) {
        connection->n_holders++;
        result = sqlite3_create_function_v2(connection->db, NAME, argc, flags, connection, usage,
                                            NULL, NULL, sql_connection_release);
    }
    return result ?: forget_schemas(connection->db);
}
