/* shell.h: runs SQL for a person or a script, with wick's tables built in. SQLite is loaded on
 * first use, so that the other commands and the agent never pay for it. */
#ifndef WICK_SQL_SHELL_H
#define WICK_SQL_SHELL_H

#include "report/print/grid.h"
#include "times/times.h"

#include <signal.h>

/* `name` is without its ":", "@", "$" or "?". A value that is plainly a number is bound as one. */
struct shell_parameter {
    const char *name;
    size_t name_length;
    const char *value;
};

/* The caller sets the first fields, and zeroes the rest. */
struct shell {
    FILE *out;
    enum grid_format format;
    void (*warn)(const char *message);
    struct period period;                   /* For a query that gives none. */
    VEC(struct shell_parameter) parameters; /* Of two with one name, the later counts. */

    struct sqlite3 *db;
    size_t n_results;
    volatile sig_atomic_t is_interrupted; /* Until the caller clears it. */
};

struct shell_failure {
    struct wick_error error;
    const char *statement; /* Within the text that was run. */
    const char *place;     /* Likewise, or NULL if SQLite names none. */
};

/* With no path, the database is in memory. The caller closes the shell either way. */
int shell_open(struct shell *shell, const char *path, struct wick_error *err);
void shell_close(struct shell *shell);

/* Runs each statement and prints its rows, up to the first that fails. */
int shell_run(struct shell *shell, const char *text, struct shell_failure *failure);

/* Prints wick's tables and the database's, with their arguments and columns. */
int shell_list_tables(struct shell *shell, struct wick_error *err);

/* Whether the text is nothing but blanks and comments. */
bool shell_is_blank(const char *text);

/* Whether the text ends with the semicolon of a whole statement. Needs an open shell. */
bool shell_is_complete(const char *text);

/* Ends the statement that is running. Async-signal-safe. */
void shell_interrupt(struct shell *shell);

#endif
