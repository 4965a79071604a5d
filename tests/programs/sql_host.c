/* Embeds SQLite, does some known work, and then runs queries on itself.
 *
 *     sql_host EXTENSION QUERY...
 *
 * Prints rows with tabs between cells, or "error: MESSAGE", and after each query "end". The
 * function interrupt_soon() has another thread interrupt the query. */
#include <pthread.h>
#include <sqlite3.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { BLOCK_BYTES = 32 << 20, KEPT_BLOCKS = 2, FREED_BLOCKS = 5, HOLD_US = 100000 };

static pthread_mutex_t ledger = PTHREAD_MUTEX_INITIALIZER;
static atomic_bool is_waiting;
static void *volatile last_block;

__attribute__((noinline)) static void keep(void)
{
    for (int i = 0; i < KEPT_BLOCKS; i++)
        last_block = malloc(BLOCK_BYTES);
}

__attribute__((noinline)) static void churn(void)
{
    for (int i = 0; i < FREED_BLOCKS; i++) {
        last_block = malloc(BLOCK_BYTES);
        free(last_block);
    }
}

static void *wait_for_ledger(void *unused)
{
    is_waiting = true;
    pthread_mutex_lock(&ledger);
    pthread_mutex_unlock(&ledger);
    return unused;
}

__attribute__((noinline)) static void hold_ledger(void)
{
    pthread_t waiter;
    pthread_mutex_lock(&ledger);
    pthread_create(&waiter, NULL, wait_for_ledger, NULL);
    /* glibc's lock word is 2 once somebody waits. */
    while (!is_waiting || __atomic_load_n(&ledger.__data.__lock, __ATOMIC_RELAXED) != 2)
        usleep(1000);
    usleep(HOLD_US);
    pthread_mutex_unlock(&ledger);
    pthread_join(waiter, NULL);
}

static void *spin(void *unused)
{
    pthread_setname_np(pthread_self(), "spinner");
    for (volatile unsigned turns = 0;; turns++)
        continue;
    return unused;
}

static void *interrupt_later(void *db)
{
    usleep(HOLD_US);
    sqlite3_interrupt(db);
    return NULL;
}

static void interrupt_soon(sqlite3_context *context, int argc, sqlite3_value **argv)
{
    (void)argc;
    pthread_t thread;
    pthread_create(&thread, NULL, interrupt_later, sqlite3_context_db_handle(context));
    pthread_detach(thread);
    sqlite3_result_value(context, argv[0]);
}

static int print_row(void *unused, int count, char **cells, char **names)
{
    (void)unused;
    (void)names;
    for (int i = 0; i < count; i++)
        printf("%s%c", cells[i] ?: "", i + 1 < count ? '\t' : '\n');
    return 0;
}

int main(int argc, char **argv)
{
    keep();
    churn();
    hold_ledger();
    pthread_t spinner;
    pthread_create(&spinner, NULL, spin, NULL);

    sqlite3 *db;
    char *message = NULL;
    if (argc < 2 || sqlite3_open(":memory:", &db) || sqlite3_enable_load_extension(db, 1) ||
        sqlite3_load_extension(db, argv[1], NULL, &message)) {
        fprintf(stderr, "cannot load the extension: %s\n", message ?: "");
        return 1;
    }
    sqlite3_create_function(db, "interrupt_soon", 1, SQLITE_UTF8, NULL, interrupt_soon, NULL, NULL);
    for (int i = 2; i < argc; i++) {
        if (sqlite3_exec(db, argv[i], print_row, NULL, NULL) != SQLITE_OK)
            printf("error: %s\n", sqlite3_errmsg(db));
        puts("end");
    }
    return sqlite3_close(db);
}
