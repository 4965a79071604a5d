/* ledger.h: the one way into the tables of live memory, and the totals in the arena (sites.h).
 *
 * Work on them runs on the probe's own stack with every signal blocked. So it needs almost no room
 * from the caller, and no handler, longjmp or cancellation can find the lock held. It never calls
 * the allocator, and leaves errno and the floating-point flags alone.
 *
 * A forked child starts with empty tables: what it inherits stays its parent's. So does each new
 * recording. A site's id kept from an earlier visit holds only if `probe.generation`, read under
 * the lock, is still the same. */
#ifndef WICK_PROBE_LEDGER_H
#define WICK_PROBE_LEDGER_H

#include "arena/sites.h"
#include "probe/thread/threads.h"

/* A site's offset in the store. */
typedef uint32_t site_id;

struct amount {
    uint64_t object_parts;
    uint64_t bytes;
};

struct ledger_visit {
    struct thread *thread;      /* The caller's, or one borrowed for the visit. */
    struct stack_origin origin; /* Of the caller. */
};

typedef void ledger_work(const struct ledger_visit *visit, void *argument);

/* Runs `work`, or returns false if this process keeps no ledger. */
bool ledger_enter(ledger_work *work, void *argument);

/* Marks page-aligned static memory to be zero in the child of any fork, even a raw one. */
bool ledger_wipe_on_fork(void *start, size_t size);

/* Once the probe is no longer active: waits for work under way, and forgets everything.
 * `empty_tables` is called under the lock. */
void ledger_close(void (*empty_tables)(void));

/* Zeroes whole private pages and gives their memory back, but leaves them mapped. */
void ledger_zero(void *start, size_t size);

/* The rest is for `work`. */

/* Walks the caller's stack, or an earlier copy of it, into the thread's scratch space. Call it
 * before taking the lock. */
struct site *ledger_describe(const struct ledger_visit *visit, enum site_kind kind,
                             const struct stack_copy *copy);

/* Returns false, without the lock, if the store cannot be had. */
bool ledger_lock(void);
void ledger_unlock(void);

/* Times that this thread has given up spinning for the lock. Its reader resets it. */
extern __attribute__((visibility("hidden"))) PROBE_LOCAL uint32_t ledger_n_sleeps;

/* These need the lock. */

/* Adds the thread's labels. Never fails: as the store fills, stacks are cut short, and then lost.
 */
site_id ledger_site(struct site *described);

/* The site that holds these bytes, of which there may be up to LABELS_MAX_BYTES; or 0 if the store
 * is full. */
site_id ledger_text(const void *text, size_t size);

/* A zeroed site with this many bytes for frames, which no key finds; or 0 if the store is full. */
site_id ledger_append(enum site_kind kind, size_t size);

/* What lies at an offset in the store, until a site is added. The second visits every site, from
 * and to NULL. */
void *ledger_at(uint32_t offset);
struct site *ledger_next_site(struct site *site);

void ledger_add_allocated(site_id site, struct amount amount);

/* Changes what is live. Amounts wrap, so a negated one subtracts. */
void ledger_add_live(site_id site, struct amount amount);

static inline struct amount amount_negated(struct amount amount)
{
    return (struct amount){-amount.object_parts, -amount.bytes};
}

/* For memory/peak.h. The second has a half of every site read as it is now. */
void ledger_add_to_half(site_id site, size_t half, struct amount amount);
void ledger_mark_peak(size_t half);

/* Zeroed memory that a forked child does not get, or NULL. */
void *ledger_map(size_t size);

/* Moves memory from `ledger_map`. On failure it returns NULL, and the old memory stays. */
void *ledger_remap(void *start, size_t size, size_t new_size);

#endif
