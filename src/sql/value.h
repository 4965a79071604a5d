/* value.h: values on their way from and to SQLite. */
#ifndef WICK_SQL_VALUE_H
#define WICK_SQL_VALUE_H

#include "base/datetime.h"

#include <sqlite3ext.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <wick/error.h>
#include <wick/profile.h>

SQLITE_EXTENSION_INIT3

/* A copy of a value that many may hold, since a blob can be large. NULL stands for SQL's NULL. */
struct sql_value {
    size_t n_holders;
    int type;           /* SQLITE_INTEGER, SQLITE_FLOAT, SQLITE_TEXT or SQLITE_BLOB. */
    const void *origin; /* Where SQLite had the bytes. Only compared. */
    size_t size;
    char bytes[]; /* A number's are its text. A NUL follows. */
};

/* Makes `*kept` equal to `value`, which may be NULL. It stays the same object if it is equal
 * already. Returns false if memory ran out. */
bool sql_value_keep(struct sql_value **kept, sqlite3_value *value);

/* Returns it held, or NULL if memory ran out. */
struct sql_value *sql_value_of_text(const char *text);

struct sql_value *sql_value_hold(struct sql_value *value);
void sql_value_release(struct sql_value *value);
bool sql_value_equals(const struct sql_value *a, const struct sql_value *b);

/* Gives NULL for NULL. Refuses a blob, and text with a NUL in it; `name` is for that message. */
int sql_value_text(const struct sql_value *value, const char *name, const char **text,
                   struct wick_error *err);

void sql_result_value(sqlite3_context *result, struct sql_value *value);

/* Copies text from a profile, with U+FFFD for each byte that is not UTF-8. NULL gives NULL. */
void sql_result_text(sqlite3_context *result, const char *text);

/* An amount in a profile's unit, and that unit. As in reports, fractional counts show as such. */
void sql_result_amount(sqlite3_context *result, int64_t amount, const char *unit);
void sql_result_unit(sqlite3_context *result, const char *unit);

/* In UTC, as SQLite's datetime() gives it, so that they compare. Milliseconds follow, if any. */
struct datetime sql_format_time(int64_t time_ns);

/* A sample's labels as a JSON object. `is_wanted` may be NULL for all. */
int sql_result_labels(sqlite3_context *result, const struct wick_sample *sample,
                      bool (*is_wanted)(const struct wick_label *), struct wick_error *err);

/* "WHO: CAUSE" as one line of UTF-8 with no control character, for `sqlite3_free`. */
char *sql_message(const char *who, const struct wick_error *err);

#endif
