#include "sql/statement.h"

#include "base/clock.h"
#include "base/datetime.h"
#include "base/error.h"
#include "base/interner.h"
#include "input/sources.h"
#include "input/url.h"

#include <stdio.h>

/* How many profiles a statement keeps beyond those that its cursors are on. */
enum { MAX_KEPT_REPEATABLE = 8, MAX_KEPT_UNREPEATABLE = 64 };

struct run {
    const sqlite3_stmt *statement;
    int number;
};

struct sql_statement {
    struct sql_statement *next;
    struct sql_connection *connection;
    size_t n_holders;
    int64_t began_ns;                   /* What ages count back from. */
    VEC(struct run) runs;               /* All that were under way when it began. */
    VEC(struct sql_profile *) profiles; /* The most recently wanted last. */
    struct interner listed, left_out;   /* Paths. */
};

struct sql_derived {
    const struct sql_derivation *derivation;
    void *made;
};

struct sql_connection *sql_connection_new(sqlite3 *db)
{
    struct sql_connection *const connection = malloc(sizeof *connection);
    if (connection)
        *connection = (struct sql_connection){.db = db, .n_holders = 1};
    return connection;
}

void sql_connection_release(void *connection)
{
    if (connection && --((struct sql_connection *)connection)->n_holders == 0)
        free(connection);
}

/* Moves on to the next run that is under way. */
static bool next_run(sqlite3 *db, struct run *run)
{
    sqlite3_stmt *statement = (sqlite3_stmt *)run->statement;
    do
        statement = sqlite3_next_stmt(db, statement);
    while (statement && !sqlite3_stmt_busy(statement));
    if (statement)
        *run = (struct run){statement, sqlite3_stmt_status(statement, SQLITE_STMTSTATUS_RUN, 0)};
    return statement != NULL;
}

/* SQLite does not tell a table which statement calls it. But one that has begun since `statement`
 * did, while that was left unfinished, is a run that it does not know. */
static bool knows_every_run(const struct sql_statement *statement)
{
    for (struct run run = {0}; next_run(statement->connection->db, &run);) {
        bool is_known = false;
        vec_for_each (known, &statement->runs)
            is_known |= known->statement == run.statement && known->number == run.number;
        if (!is_known)
            return false;
    }
    return true;
}

struct sql_statement *sql_statement_enter(struct sql_connection *connection)
{
    struct sql_statement **link = &connection->statements;
    while (*link && !knows_every_run(*link))
        link = &(*link)->next;
    if (*link) {
        (*link)->n_holders++;
        return *link;
    }
    struct sql_statement *const statement = calloc(1, sizeof *statement);
    if (!statement)
        return NULL;
    *statement = (struct sql_statement){
        .connection = connection, .n_holders = 1, .began_ns = clock_ns(CLOCK_REALTIME)};
    connection->n_holders++;
    *link = statement;
    for (struct run run = {0}; next_run(connection->db, &run);) {
        if (!vec_push(&statement->runs, run)) {
            sql_statement_leave(statement);
            return NULL;
        }
    }
    return statement;
}

void sql_statement_leave(void *held)
{
    struct sql_statement *const statement = held;
    if (!statement || --statement->n_holders > 0)
        return;
    struct sql_statement **link = &statement->connection->statements;
    while (*link != statement)
        link = &(*link)->next;
    *link = statement->next;
    vec_for_each (profile, &statement->profiles)
        sql_profile_release(*profile);
    vec_free(&statement->profiles);
    vec_free(&statement->runs);
    interner_free(&statement->listed);
    interner_free(&statement->left_out);
    sql_connection_release(statement->connection);
    free(statement);
}

/* `sqlite3_is_interrupted` came only with 3.41. The tokenizer looks at the same flag at each space,
 * and an empty statement reaches no authorizer or tracer. */
bool sql_statement_is_interrupted(const struct sql_statement *statement)
{
    sqlite3_stmt *none;
    return sqlite3_prepare_v2(statement->connection->db, " ", -1, &none, NULL) == SQLITE_INTERRUPT;
}

static enum live_wish poll_interrupt(void *statement)
{
    return sql_statement_is_interrupted(statement) ? LIVE_CANCEL : LIVE_GO_ON;
}

struct live_wait sql_statement_live_wait(struct sql_statement *statement)
{
    return (struct live_wait){.poll = poll_interrupt, .context = statement};
}

static bool is_cancelled(void *statement)
{
    return sql_statement_is_interrupted(statement);
}

void sql_warn(void *unused, const char *message)
{
    (void)unused;
    sqlite3_log(SQL_WARNING, "%s", message);
}

bool sql_statement_note_listed(struct sql_statement *statement, const char *path)
{
    return interner_add_text(&statement->listed, path) != INTERNER_NONE;
}

static bool is_listed(const struct sql_statement *statement, const struct sql_value *input)
{
    return input && interner_find(&statement->listed, input->bytes, input->size) != INTERNER_NONE;
}

/* Warns once of each file. */
int sql_statement_judge(struct sql_statement *statement, const struct sql_value *input, int status,
                        const struct wick_error *err)
{
    if (status == WICK_OK || status == WICK_ERR_MEMORY || !is_listed(statement, input))
        return status;
    const size_t n_known = statement->left_out.entries.count;
    if (interner_add(&statement->left_out, input->bytes, input->size) >= n_known)
        sqlite3_log(SQL_WARNING, "left out: %s", err->message);
    return SQL_LEFT_OUT;
}

struct period sql_default_period = {INT64_MIN, INT64_MAX};

/* A number is Unix seconds. Text with no zone is in UTC, as SQLite's own times are. */
static int read_time(const struct sql_value *value, const char *name, int64_t now_ns,
                     int64_t *time_ns, struct wick_error *err)
{
    const char *text;
    char seconds[40];
    const int status = sql_value_text(value, name, &text, err);
    if (status != WICK_OK || !text)
        return status;
    snprintf(seconds, sizeof seconds, "@%s", text);
    if (datetime_parse_utc(value->type == SQLITE_TEXT ? text : seconds, now_ns, time_ns))
        return WICK_OK;
    return wick_fail(err, WICK_ERR_ARGUMENT,
                     "%s takes a time such as '2026-12-25 14:30:05.250', an age such as '10m', or "
                     "Unix seconds, not '%s'",
                     name, text);
}

static bool takes_default_period(const struct sql_request *request)
{
    const struct sql_value *const input = request->input;
    return (sql_default_period.since_ns > INT64_MIN || sql_default_period.until_ns < INT64_MAX) &&
           !request->is_whole && !request->since && !request->until &&
           (!input ||
            (input->type == SQLITE_TEXT && !live_is_source(input->bytes) && !url_is(input->bytes)));
}

int sql_request_options(struct sql_statement *statement, const struct sql_request *request,
                        const struct live_wait *wait, struct input_options *options,
                        struct wick_error *err)
{
    *options = (struct input_options){
        .preferred_kind = request->prefers_heap ? "heap" : NULL,
        .kind_option = "the argument 'kind'",
        .period = takes_default_period(request) ? sql_default_period : PERIOD_ALWAYS,
        .hides_comments = true,
        .warn = sql_warn,
        .is_cancelled = is_cancelled,
        .context = statement,
        .live_wait = wait,
    };
    struct period *const period = &options->period;
    int status = sql_value_text(request->kind, "kind", &options->kind, err)
                     ?: sql_value_text(request->type, "type", &options->type, err);
    status =
        status ?: read_time(request->since, "since", statement->began_ns, &period->since_ns, err);
    status =
        status ?: read_time(request->until, "until", statement->began_ns, &period->until_ns, err);
    options->has_period = period->since_ns > INT64_MIN || period->until_ns < INT64_MAX;
    if (status == WICK_OK && period->since_ns >= period->until_ns)
        return wick_fail(err, WICK_ERR_ARGUMENT, "since must be earlier than until");
    if (status == WICK_OK && options->has_period && request->input &&
        request->input->type == SQLITE_BLOB)
        return wick_fail(err, WICK_ERR_ARGUMENT,
                         "since and until need a file or a directory, not a blob");
    return status;
}

void sql_request_release(const struct sql_request *request)
{
    sql_value_release(request->input);
    sql_value_release(request->kind);
    sql_value_release(request->type);
    sql_value_release(request->since);
    sql_value_release(request->until);
}

static int read_profile(struct sql_statement *statement, struct sql_profile *read,
                        struct wick_error *err)
{
    const struct sql_value *const input = read->request.input;
    const struct live_wait wait = sql_statement_live_wait(statement);
    struct input_options options;
    int status = sql_request_options(statement, &read->request, &wait, &options, err);
    read->type = options.type;
    read->is_repeatable = true;
    if (status != WICK_OK)
        return status;
    if (input && input->type == SQLITE_BLOB) {
        const struct wick_read_options reading = {sizeof reading, sql_warn, NULL};
        status = source_parse(input->bytes, input->size, &reading, &read->profile, NULL, NULL, err);
        if (status != WICK_OK)
            error_prefix(err, "a blob of %zu bytes", input->size);
        return status;
    }

    const char *name;
    char process[32];
    if ((status = sql_value_text(input, "input", &name, err)) != WICK_OK)
        return status;
    if (input && input->type == SQLITE_INTEGER) {
        snprintf(process, sizeof process, "pid:%s", name);
        name = process;
    }
    read->is_repeatable = !name || !(live_is_source(name) || url_is(name) || !strcmp(name, "-"));
    struct input_sum sum;
    status = input_add_up(&name, name ? 1 : 0, &options, &sum, err);
    read->profile = sum.profile;
    /* A join over a directory's files meets many that are outside the period. */
    if (status == WICK_ERR_NOT_FOUND && options.has_period && is_listed(statement, input))
        return SQL_LEFT_OUT;
    return sql_statement_judge(statement, input, status, err);
}

static bool leaves_kind_open(const struct sql_request *request)
{
    const struct sql_value *const input = request->input;
    return !request->kind && !request->type &&
           (!input || input->type == SQLITE_INTEGER ||
            (input->type == SQLITE_TEXT &&
             (live_is_source(input->bytes) ? !strstr(input->bytes, "kind=")
                                           : input_is_directory(input->bytes))));
}

static bool is_for(const struct sql_profile *profile, const struct sql_request *request)
{
    return sql_value_equals(profile->request.input, request->input) &&
           sql_value_equals(profile->request.kind, request->kind) &&
           sql_value_equals(profile->request.type, request->type) &&
           sql_value_equals(profile->request.since, request->since) &&
           sql_value_equals(profile->request.until, request->until) &&
           takes_default_period(&profile->request) == takes_default_period(request) &&
           (profile->request.prefers_heap == request->prefers_heap || !leaves_kind_open(request));
}

static struct sql_profile *take_out(struct sql_statement *statement, size_t index)
{
    struct sql_profile **const items = statement->profiles.items;
    struct sql_profile *const profile = items[index];
    for (statement->profiles.count--; index < statement->profiles.count; index++)
        items[index] = items[index + 1];
    return profile;
}

static void forget_oldest(struct sql_statement *statement)
{
    size_t n_repeatable = 0, n_unrepeatable = 0;
    for (size_t i = statement->profiles.count; i-- > 0;) {
        const struct sql_profile *const profile = statement->profiles.items[i];
        if (profile->n_holders == 1 &&
            (profile->is_repeatable ? ++n_repeatable > MAX_KEPT_REPEATABLE
                                    : ++n_unrepeatable > MAX_KEPT_UNREPEATABLE))
            sql_profile_release(take_out(statement, i));
    }
}

static int read_new(struct sql_statement *statement, const struct sql_request *request,
                    sql_reader *reader, struct sql_profile **profile, struct wick_error *err)
{
    forget_oldest(statement);
    if (!(*profile = calloc(1, sizeof **profile)))
        return wick_fail_memory(err);
    (*profile)->n_holders = 1;
    (*profile)->request = (struct sql_request){sql_value_hold(request->input),
                                               sql_value_hold(request->kind),
                                               sql_value_hold(request->type),
                                               sql_value_hold(request->since),
                                               sql_value_hold(request->until),
                                               request->prefers_heap,
                                               request->is_whole};
    (*profile)->reader = reader;
    return reader(statement, *profile, err);
}

int sql_profile_get(struct sql_statement *statement, const struct sql_request *request,
                    struct sql_profile **held, struct wick_error *err)
{
    return sql_profile_get_with(statement, request, read_profile, held, err);
}

int sql_profile_get_with(struct sql_statement *statement, const struct sql_request *request,
                         sql_reader *reader, struct sql_profile **held, struct wick_error *err)
{
    struct sql_profile *profile = NULL;
    for (size_t i = statement->profiles.count; !profile && i-- > 0;)
        if (statement->profiles.items[i]->reader == reader &&
            is_for(statement->profiles.items[i], request))
            profile = take_out(statement, i);
    sql_profile_release(*held);
    *held = NULL;
    int status = profile ? WICK_OK : read_new(statement, request, reader, &profile, err);
    if (status == WICK_OK && !vec_push(&statement->profiles, profile))
        status = wick_fail_memory(err);
    if (status != WICK_OK) {
        sql_profile_release(profile);
        return status;
    }
    profile->n_holders++;
    *held = profile;
    return WICK_OK;
}

void sql_profile_release(struct sql_profile *profile)
{
    if (!profile || --profile->n_holders > 0)
        return;
    vec_for_each (derived, &profile->derived) {
        derived->derivation->clear(derived->made);
        free(derived->made);
    }
    vec_free(&profile->derived);
    wick_profile_free(profile->profile);
    sql_request_release(&profile->request);
    free(profile);
}

const char *sql_profile_unit(const struct sql_profile *profile)
{
    size_t index;
    struct wick_value_type type = {"", ""};
    if (wick_profile_find_sample_type(profile->profile, profile->type, &index, NULL) == WICK_OK)
        wick_profile_get_sample_type(profile->profile, index, &type);
    return type.unit;
}

int sql_profile_derive(struct sql_profile *profile, const struct sql_derivation *derivation,
                       const void **made, struct wick_error *err)
{
    vec_for_each (derived, &profile->derived) {
        *made = derived->made;
        if (derived->derivation == derivation)
            return WICK_OK;
    }
    void *const fresh = calloc(1, derivation->size);
    *made = fresh;
    if (!fresh)
        return wick_fail_memory(err);
    int status = derivation->make(fresh, profile, err);
    if (status == WICK_OK && !vec_push(&profile->derived, (struct sql_derived){derivation, fresh}))
        status = wick_fail_memory(err);
    if (status != WICK_OK) {
        derivation->clear(fresh);
        free(fresh);
        *made = NULL;
    }
    return status;
}
