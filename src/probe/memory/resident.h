/* resident.h: the probe's part in the kinds `resident` and `highwater`.
 *
 * It lists mappings and large blocks in the arena, for the agent to see which of their pages are
 * there. But the resident size is highest just before memory is given back, and the probe cannot
 * wait for the agent. So after a stretch of releases or of growth it asks the kernel for the
 * high-water mark, and if that has risen by some percent, it notes what each site holds. The steps
 * are geometric, so a process makes a few dozen such marks in its life. */
#ifndef WICK_PROBE_MEMORY_RESIDENT_H
#define WICK_PROBE_MEMORY_RESIDENT_H

#include "probe/ledger.h"

/* These need the ledger's lock. */

/* A range's offset in the store, or 0 for none. `bytes` is what it adds to its site. */
typedef uint32_t range_id;
range_id resident_list(uintptr_t start, uintptr_t end, site_id site, uint64_t bytes);
void resident_unlist(range_id range);

static inline struct site_range *resident_range(range_id range)
{
    return ledger_at(range);
}

void resident_after_growth(uint64_t bytes);
void resident_before_release(uint64_t bytes);

/* Leaves the last sizes of a large process in the arena. A small one makes no system call here. */
void resident_before_exit(void);

#endif
