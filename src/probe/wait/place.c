#include "probe/wait/place.h"

#include "probe/memory/blocks.h"
#include "unwind/unwind.h"

enum { MAX_ADDRESSES = 128 };

/* Each address multiplies the sites. Locks have a list of their own, so that the conditions and
 * futexes of idle threads do not crowd them out. */
static struct addresses {
    uint32_t generation, count;
    const void *items[MAX_ADDRESSES];
} of_locks PROBE_TABLE, of_others PROBE_TABLE;

static bool admit(struct addresses *addresses, const void *lock)
{
    if (addresses->generation != probe.generation)
        addresses->count = 0;
    addresses->generation = probe.generation;
    for (uint32_t i = 0; i < addresses->count; i++)
        if (addresses->items[i] == lock)
            return true;
    if (addresses->count == MAX_ADDRESSES)
        return false;
    addresses->items[addresses->count++] = lock;
    return true;
}

void place_describe(struct site *described, const void *lock)
{
    described->custom = blocks_find_site((uintptr_t)lock);
    if (described->custom == 0)
        described->lock = admit(described->kind <= SITE_WAIT_RWLOCK ? &of_locks : &of_others, lock)
                              ? unwind_frame(0, (uintptr_t)lock)
                              : SITE_LOCK_OVERFLOW;
}
