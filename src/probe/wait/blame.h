/* blame.h: how long threads have waited for each contended lock, for its holder to take the blame.
 *
 * Waiters sign in and out of a slot chosen by the lock's address, and an unlock takes what has run
 * up since the last one. No lock is involved. Process-shared locks use a table that is inherited
 * through fork, where they have the same address too. */
#ifndef WICK_PROBE_WAIT_BLAME_H
#define WICK_PROBE_WAIT_BLAME_H

#include <stdbool.h>
#include <stdint.h>

struct lock_waiters;

/* Returns NULL, and counts it, if other locks have the slots. */
struct lock_waiters *blame_begin_wait(const void *lock, bool is_shared, uint64_t now_ns);

/* The time that the last waiter took to wake up is kept aside, for the code that released the lock
 * to take with its next blame. That of a waiter who gave up stays owed by the holder. */
void blame_end_wait(struct lock_waiters *slot, bool got_lock, uint64_t now_ns);

/* The lock's slot, if anything is owed. */
struct lock_waiters *blame_find(const void *lock, bool is_shared);

/* Takes the waiting time that no holder has been charged with yet. */
uint64_t blame_take(struct lock_waiters *slot, const void *caller, uint64_t now_ns);

void blame_before_fork(void);
void blame_after_fork(void);

#endif
