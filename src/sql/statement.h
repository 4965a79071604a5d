/* statement.h: the profiles that one run of a statement has read.
 *
 * Whatever names the same input, kind, type and period in a statement gets the same profile, so a
 * join reads it once, and holds together even if the input is live or changes. The next run reads
 * it afresh. Nothing here is shared between connections, and SQLite lets one thread at a time use
 * each. */
#ifndef WICK_SQL_STATEMENT_H
#define WICK_SQL_STATEMENT_H

#include "base/vec.h"
#include "input/input.h"
#include "input/live.h"
#include "sql/value.h"

#include <wick/profile.h>

struct sql_connection {
    sqlite3 *db;
    size_t n_holders;
    struct sql_statement *statements; /* Those that are running, oldest first. */
};

/* Returns it held, or NULL if memory ran out. Releasing takes NULL too. */
struct sql_connection *sql_connection_new(sqlite3 *db);
void sql_connection_release(void *connection);

/* Holds the statement that is running now. Returns NULL if memory ran out. */
struct sql_statement *sql_statement_enter(struct sql_connection *connection);
void sql_statement_leave(void *statement);

/* Whether `sqlite3_interrupt` was called. A failure that follows it is reported as an interrupt. */
bool sql_statement_is_interrupted(const struct sql_statement *statement);

/* For `live_ask`: cancels it on an interrupt. */
struct live_wait sql_statement_live_wait(struct sql_statement *statement);

/* Warnings go to SQLite's error log, with this code. */
#define SQL_WARNING (SQLITE_WARNING | 'w' << 8)
void sql_warn(void *unused, const char *message);

/* Says that a path came from listing a directory. Returns false if memory ran out. */
bool sql_statement_note_listed(struct sql_statement *statement, const char *path);

/* Takes the outcome of reading an input. If such a path could not be read, that becomes a warning
 * and SQL_LEFT_OUT, which stands for no rows, or NULL. */
enum { SQL_LEFT_OUT = -1 };
int sql_statement_judge(struct sql_statement *statement, const struct sql_value *input, int status,
                        const struct wick_error *err);

/* Any may be NULL. The input is an INPUT, a pid, or a blob of a profile's bytes. */
struct sql_request {
    struct sql_value *input, *kind, *type, *since, *until;
    bool prefers_heap; /* Where the input has several kinds, and nothing says which. */
    bool is_whole;     /* The default period does not apply. */
};

void sql_request_release(const struct sql_request *request);

/* The options for reading what the request names. They refer to the request, and to `wait`. */
int sql_request_options(struct sql_statement *statement, const struct sql_request *request,
                        const struct live_wait *wait, struct input_options *options,
                        struct wick_error *err);

/* The period of files and directories for which a query gives none. It is for `wick sql`, and is
 * set before any connection is open. */
extern struct period sql_default_period;

struct sql_profile;

/* Sets `read->profile` from `read->request`. */
typedef int sql_reader(struct sql_statement *statement, struct sql_profile *read,
                       struct wick_error *err);

struct sql_profile {
    struct sql_request request;
    struct wick_profile *profile;
    const char *type; /* The sample type that was asked for, or NULL. */
    size_t n_usages;  /* How often wick_usage has asked. */

    sql_reader *reader;
    size_t n_holders;
    bool is_repeatable; /* It can be read again. */
    VEC(struct sql_derived) derived;
};

/* Makes `*held`, which is NULL at first, the profile for the request. It is NULL after a failure.
 */
int sql_profile_get(struct sql_statement *statement, const struct sql_request *request,
                    struct sql_profile **held, struct wick_error *err);

/* The same for a table that reads in its own way. It shares only with those that have its reader.
 */
int sql_profile_get_with(struct sql_statement *statement, const struct sql_request *request,
                         sql_reader *reader, struct sql_profile **held, struct wick_error *err);

void sql_profile_release(struct sql_profile *profile);

/* The unit of the sample type that was asked for, or "" if there is none such. */
const char *sql_profile_unit(const struct sql_profile *profile);

/* Something that is worked out from a profile once, such as its tree. */
struct sql_derivation {
    size_t size;
    int (*make)(void *zeroed, const struct sql_profile *profile, struct wick_error *err);
    void (*clear)(void *made); /* Also after `make` failed. */
};

/* What it gives lives as long as the profile. */
int sql_profile_derive(struct sql_profile *profile, const struct sql_derivation *derivation,
                       const void **made, struct wick_error *err);

#endif
