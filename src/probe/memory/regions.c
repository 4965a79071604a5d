#include "probe/memory/regions.h"

#include "probe/memory/resident.h"

#include <string.h>

enum { FIRST_CAPACITY = 512, MAX_REGIONS = 1 << 17 };

/* New mappings tend to lie below the old ones, so the highest comes first and few need moving. */
static struct {
    _Alignas(MAX_PAGE_BYTES) struct region *items;
    _Atomic size_t count;
    _Atomic size_t n_reserved;
    size_t capacity;
} regions PROBE_TABLE;

bool regions_exist(void)
{
    return regions.count > 0;
}

bool regions_have_reservations(void)
{
    return regions.n_reserved > 0;
}

/* How many regions end above the address. */
static size_t count_above(uintptr_t address)
{
    size_t low = 0;
    size_t high = regions.count;
    while (low < high) {
        const size_t middle = (low + high) / 2;
        if (regions.items[middle].end > address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static struct amount amount_of(struct region region)
{
    return (struct amount){SITE_OBJECT_PARTS, region.end - region.start};
}

static bool make_room(void)
{
    const size_t size = regions.capacity * sizeof(struct region);
    if (regions.count < regions.capacity)
        return true;
    if (size == 0)
        ledger_wipe_on_fork(&regions, sizeof regions);
    struct region *const grown = size == 0 ? ledger_map(FIRST_CAPACITY * sizeof *grown)
                                 : regions.capacity < MAX_REGIONS
                                     ? ledger_remap(regions.items, size, 2 * size)
                                     : NULL;
    if (!grown)
        return false;
    regions.items = grown;
    regions.capacity = size == 0 ? FIRST_CAPACITY : 2 * regions.capacity;
    return true;
}

static void insert(struct region region)
{
    if (region.start >= region.end)
        return;
    if (!make_room()) {
        probe_count(COUNTER_UNTRACKED_MEMORY, 1);
        return;
    }
    const size_t at = count_above(region.start);
    memmove(&regions.items[at + 1], &regions.items[at], (regions.count - at) * sizeof region);
    region.range =
        region.site == REGION_RESERVED
            ? 0
            : resident_list(region.start, region.end, region.site, region.end - region.start);
    regions.items[at] = region;
    regions.count++;
    if (region.site == REGION_RESERVED)
        regions.n_reserved++;
    else
        ledger_add_live(region.site, amount_of(region));
}

static struct region take_out(size_t at)
{
    const struct region region = regions.items[at];
    resident_unlist(region.range);
    regions.count--;
    memmove(&regions.items[at], &regions.items[at + 1], (regions.count - at) * sizeof region);
    if (region.site == REGION_RESERVED)
        regions.n_reserved--;
    else
        ledger_add_live(region.site, amount_negated(amount_of(region)));
    return region;
}

void regions_remove(uintptr_t start, uintptr_t end)
{
    for (size_t above; (above = count_above(start)) > 0 && regions.items[above - 1].start < end;) {
        const struct region old = take_out(above - 1);
        insert((struct region){old.start, start, old.site, 0});
        insert((struct region){end, old.end, old.site, 0});
    }
}

void regions_add(struct region region)
{
    regions_remove(region.start, region.end);
    insert(region);
}

void regions_join(struct region region)
{
    regions_remove(region.start, region.end);
    const size_t at = count_above(region.start);
    if (at < regions.count && regions.items[at].end == region.start &&
        regions.items[at].site == region.site)
        region.start = take_out(at).start;
    if (at > 0 && regions.items[at - 1].start == region.end &&
        regions.items[at - 1].site == region.site)
        region.end = take_out(at - 1).end;
    insert(region);
}

struct region regions_first(uintptr_t start, uintptr_t end)
{
    const size_t above = count_above(start);
    if (start >= end || above == 0 || regions.items[above - 1].start >= end)
        return (struct region){0};
    const struct region *found = &regions.items[above - 1];
    return (struct region){found->start > start ? found->start : start,
                           found->end < end ? found->end : end, found->site, 0};
}

void regions_note_heap(uintptr_t address)
{
    const struct region region = regions_first(address, address + 1);
    if (region.site != REGION_RESERVED)
        ((struct site *)ledger_at(region.site))->backs_heap = true;
}

void regions_clear(void)
{
    regions.count = regions.n_reserved = 0;
}
