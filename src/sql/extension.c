#include "sql/extension.h"

#include "sql/table.h"
#include "sql/usage.h"

enum { OLDEST_SQLITE = 3035000 };

const sqlite3_api_routines *sqlite3_api;

static const struct sql_table *const tables[] = {
    &sql_tree,
    &sql_top,
    &sql_samples,
    &sql_frames,
    &sql_events,
    &sql_profiles,
    &sql_threads,
    &sql_profile_cpu,
    &sql_profile_memory,
    &sql_profile_allocs,
    &sql_profile_block,
    &sql_profile_mutex,
    &sql_profile_threads,
};

int sqlite3_wicksqlite_init(sqlite3 *db, char **message, const sqlite3_api_routines *api)
{
    /* Written once, so that loading does not race with queries in other threads. */
    const sqlite3_api_routines *first = NULL;
    if (!__atomic_compare_exchange_n(&sqlite3_api, &first, api, false, __ATOMIC_SEQ_CST,
                                     __ATOMIC_SEQ_CST) &&
        first != api) {
        *message = api->mprintf("another copy of SQLite in this process uses wick_sqlite");
        return SQLITE_ERROR;
    }
    if (sqlite3_libversion_number() < OLDEST_SQLITE) {
        *message = sqlite3_mprintf("wick needs SQLite 3.35 or later, not %s", sqlite3_libversion());
        return SQLITE_ERROR;
    }
    struct sql_connection *const connection = sql_connection_new(db);
    int result = connection ? SQLITE_OK : SQLITE_NOMEM;
    for (size_t i = 0; result == SQLITE_OK && i < ARRAY_COUNT(tables); i++)
        result = sql_table_register(connection, tables[i]);
    if (result == SQLITE_OK)
        result = sql_usage_register(connection);
    sql_connection_release(connection);
    if (result != SQLITE_OK)
        *message = sqlite3_mprintf("%s", sqlite3_errmsg(db));
    return result;
}
