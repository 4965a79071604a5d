/* waits.h: times and records waits, for the hooks in locks.c. All of it keeps errno.
 *
 * A wait shorter than the threshold is recorded with a chance in proportion to its length, and then
 * stands for the threshold. Walking the stack of a thread that holds a lock would make others wait
 * longer, so there the top of the stack is copied, and walked once it has let go. */
#ifndef WICK_PROBE_WAIT_WAITS_H
#define WICK_PROBE_WAIT_WAITS_H

#include "probe/ledger.h"
#include "probe/wait/holder.h"

/* Whether `waits_flush` has anything to do. */
extern __attribute__((visibility("hidden"))) PROBE_LOCAL bool waits_are_deferred;

/* Call as recording begins. */
void waits_start(void);
void waits_after_fork(void);

/* A steady clock in nanoseconds, or 0 if no waits are being recorded. */
uint64_t waits_now(void);

/* Records time that the caller waited or, for a holder's kind, made others wait. `held` is the lock
 * that the caller has now. Both may be NULL, and are never read. */
void waits_record(enum site_kind kind, const void *lock, uint64_t duration_ns, const void *held);

/* The same for a holder that has just released the lock from there. */
void waits_record_release(enum site_kind kind, const void *lock, uint64_t duration_ns,
                          struct call_site release);

/* Records what was put off until `released` was, or everything for NULL. */
void waits_flush(const void *released);

#endif
