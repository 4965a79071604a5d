#include "probe/wait/holder.h"

#include "probe/stack/modules.h"
#include "probe/stack/walk.h"

#include <string.h>

enum { MAX_FRAME_BYTES = 1 << 24 };

PROBE_LOCAL struct call_site holder_sites[HOLDER_SLOTS];

static void insert(struct site *site, size_t at, uintptr_t address)
{
    uint64_t frame;
    if (site->n_frames == ARENA_MAX_FRAMES ||
        stack_of_function((const void *)address, &frame).n_frames == 0)
        return;
    memmove(site->frames + at + 1, site->frames + at, (site->n_frames++ - at) * sizeof frame);
    site->frames[at] = frame;
}

static bool is_ours(uintptr_t address)
{
    uintptr_t start, end;
    return modules_bounds(&probe, &start, &end) && address >= start && address < end;
}

/* Restores the function that the call before `pc` led to, unless that holds `callee_pc`. Returns
 * whether it was a hook. */
static bool insert_callee(const struct thread *thread, struct site *site, size_t at, uintptr_t pc,
                          uintptr_t callee_pc)
{
    const struct unwind_function callee = stack_find_callee(thread, pc);
    if (is_ours(callee.start))
        return true;
    if (callee_pc < callee.start || callee_pc >= callee.end)
        insert(site, at, callee.start);
    return false;
}

void holder_restore(const struct ledger_visit *visit, struct site *described, const void *lock,
                    struct call_site release)
{
    uint64_t frame;
    size_t at = 0;
    if (stack_of_function((const void *)(release.pc - 1), &frame).n_frames == 0)
        return;
    while (at < described->n_frames && described->frames[at] != frame)
        at++;
    if (at == described->n_frames)
        return;

    if (described->kind != SITE_HOLD_FUTEX) {
        const struct call_site taken = *holder_site(lock);
        const uintptr_t depth = release.sp - (taken.sp ^ (uintptr_t)lock << 32);
        const bool is_known = depth < MAX_FRAME_BYTES || -depth < MAX_FRAME_BYTES;
        const uintptr_t callee_pc = is_known ? taken.pc - 1 : 0;
        if ((!is_known || (intptr_t)depth > 0) &&
            !insert_callee(visit->thread, described, at, release.pc, callee_pc))
            insert(described, at, callee_pc);
        return;
    }
    /* Such a lock is taken inline. Its holder calls a function that wakes, and either may be
     * skipped. */
    if (at + 1 < described->n_frames &&
        (described->frames[at + 1] ^ frame) >> UNWIND_ADDRESS_BITS == 0)
        insert_callee(visit->thread, described, at + 1,
                      release.pc + (described->frames[at + 1] - frame), release.pc - 1);
    insert_callee(visit->thread, described, at, release.pc, 0);
}
