/* extension.h: adds wick's tables and functions to a SQLite connection. */
#ifndef WICK_SQL_EXTENSION_H
#define WICK_SQL_EXTENSION_H

#include <sqlite3.h>

/* SQLite derives this name from the file's, wick_sqlite.so. A program that links it in hands it to
 * `sqlite3_auto_extension`, which supplies `api`. */
__attribute__((visibility("default"))) int sqlite3_wicksqlite_init(sqlite3 *db, char **message,
                                                                   const sqlite3_api_routines *api);

#endif
