/* debts.h: how long threads have waited for each contended lock, for its holder to take the blame.
 *
 * Waiters sign in and out of a slot chosen by the lock's address, and an unlock takes what has run
 * up since the last one. No lock is involved. Process-shared locks use a table that is inherited
 * through fork, where they have the same address too. */
#ifndef WICK_PROBE_DEBTS_H
#define WICK_PROBE_DEBTS_H

#include <stdbool.h>
#include <stdint.h>

struct debt;

/* Returns NULL, and counts it, if other locks have the slots. */
struct debt *debts_sign_in(const void *lock, bool is_shared, uint64_t now_ns);
void debts_sign_out(struct debt *debt, uint64_t now_ns);

/* The lock's slot, if anyone is waiting now. */
struct debt *debts_find(const void *lock, bool is_shared);

/* Takes the waiting time that no holder has been charged with yet. */
uint64_t debts_take(struct debt *debt, uint64_t now_ns);

void debts_before_fork(void);
void debts_after_fork(void);

#endif
