/* holder.h: finds the function that held a lock, where it has left the stack.
 *
 * `lock; work; unlock` ends in a tail call, so the unlock's stack starts at the holder's caller.
 * Each lock therefore notes who took it, and the call that the stack starts with says where it led.
 */
#ifndef WICK_PROBE_WAIT_HOLDER_H
#define WICK_PROBE_WAIT_HOLDER_H

#include "probe/ledger.h"

enum { HOLDER_SLOTS = 8 };

/* A hook's caller. */
struct call_site {
    uintptr_t pc, sp;
};

/* In a hook, or in a function that it has reached by a jump. */
#define CALL_SITE \
    ((struct call_site){(uintptr_t)__builtin_return_address(0), (uintptr_t)__builtin_dwarf_cfa()})

/* By a hash of the lock, whose address is mixed into `sp`: another lock's entry then makes no
 * sense. */
extern __attribute__((visibility("hidden")))
PROBE_LOCAL struct call_site holder_sites[HOLDER_SLOTS];

static inline uint32_t lock_hash(const void *lock)
{
    return (uint32_t)(uintptr_t)lock * 0x9e3779b1U;
}

static inline struct call_site *holder_site(const void *lock)
{
    return &holder_sites[lock_hash(lock) / (UINT32_MAX / HOLDER_SLOTS + 1)];
}

static inline void holder_note(const void *lock, struct call_site site)
{
    *holder_site(lock) = (struct call_site){site.pc, site.sp ^ (uintptr_t)lock << 32};
}

/* Adds the missing frames to a stack that was walked from a hook that released the lock. For
 * `ledger_work`. */
void holder_restore(const struct ledger_visit *visit, struct site *described, const void *lock,
                    struct call_site release);

#endif
