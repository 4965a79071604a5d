#include "probe/memory/heap.h"

#include "probe/memory/poisson.h"
#include "probe/random.h"

enum {
    /* A caller's first samples in each second are all kept. After that the chance halves each time
     * that their number doubles, so a storm costs little and leaves most other callers as they
     * were. */
    CALM_SAMPLES = 2048,
    /* Each doubling of the size, from this part of the interval up, counts as another caller. */
    SMALL_BLOCK_FRACTION = 8,
    /* The processor's counter stands in for the clock, whose function a host may have replaced with
     * one that allocates. This makes it about a second. */
    /* While no heap is recorded, a thread looks again after this much, in case it has begun. */
    IDLE_BYTES = 4096,
};

PROBE_LOCAL uint64_t heap_bytes_to_sample;
static PROBE_LOCAL uint64_t random_state; /* 0 until the thread's count has been drawn. */

void heap_restart(void)
{
    heap_bytes_to_sample = random_state = 0;
}

static uint32_t calm(struct storm_gauge *gauge, size_t size, const void *caller)
{
    const uint32_t second = (uint32_t)(machine_cycles() >> MACHINE_CYCLES_SHIFT);
    if (gauge->second != second)
        *gauge = (struct storm_gauge){.second = second};

    const uint64_t scale = size / (probe.settings.heap_interval / SMALL_BLOCK_FRACTION + 1);
    const int doublings = scale ? 64 - __builtin_clzll(scale) : 0;
    uint32_t *const by_caller =
        gauge->samples[doublings < STORM_SIZES ? doublings : STORM_SIZES - 1];
    const uint64_t hash = (uintptr_t)caller * UINT64_C(0x9e3779b97f4a7c15) >> 32;
    const uint32_t laps = by_caller[hash % STORM_CALLERS]++ / CALM_SAMPLES;
    const uint32_t multiple = laps ? 2U << (31 - __builtin_clz(laps)) : 1;
    return (random_next(&random_state) & (multiple - 1)) == 0 ? multiple : 0;
}

uint32_t heap_choose(size_t size, const void *caller)
{
    const uint64_t interval = probe.settings.heap_interval;
    if (!probe.records_heap || !probe_is_active()) {
        heap_bytes_to_sample = IDLE_BYTES;
        random_state = 0;
        return 0;
    }
    if (random_state == 0) {
        random_state = machine_cycles() ^ (uintptr_t)&random_state;
        heap_bytes_to_sample = poisson_distance(random_next(&random_state), interval);
        if (interval > 1 && !heap_is_due(size))
            return 0;
    }
    if (interval == 1) {
        heap_bytes_to_sample = 0;
        return 1;
    }
    heap_bytes_to_sample = poisson_distance(random_next(&random_state), interval);
    return current_thread ? calm(&current_thread->storm, size, caller) : 1;
}

struct allocation {
    uintptr_t address;
    size_t size;
    uint32_t multiple;
};

static struct amount weigh(const struct allocation *allocation)
{
    const uint64_t interval = probe.settings.heap_interval;
    if (interval == 1)
        return (struct amount){SITE_OBJECT_PARTS, allocation->size};
    const double size = (double)allocation->size;
    const double objects = allocation->multiple / poisson_chance(size / (double)interval);
    return (struct amount){(uint64_t)(objects * SITE_OBJECT_PARTS + 0.5),
                           (uint64_t)(objects * size + 0.5)};
}

static void record(const struct ledger_visit *visit, void *argument)
{
    const struct allocation *allocation = argument;
    struct site *const described = ledger_describe(visit, SITE_HEAP, NULL);
    struct block block = {.address = allocation->address, .amount = weigh(allocation)};
    if (!ledger_lock())
        return;
    block.site = ledger_site(described);
    ledger_add_allocated(block.site, block.amount);
    blocks_add(block, allocation->multiple > 1, &random_state);
    ledger_unlock();
}

void *heap_record(void *address, size_t size, uint32_t multiple)
{
    if (address && multiple != 0 && (size > 0 || probe.settings.heap_interval == 1))
        ledger_enter(record, &(struct allocation){(uintptr_t)address, size, multiple});
    return address;
}

static void forget(const struct ledger_visit *visit, void *argument)
{
    (void)visit;
    struct block *const block = argument;
    const uintptr_t address = block->address;
    block->address = 0;
    if (ledger_lock()) {
        *block = blocks_remove(address);
        ledger_unlock();
    }
}

struct block heap_forget(const void *address)
{
    struct block block = {.address = (uintptr_t)address};
    if (!address || !blocks_may_hold(block.address) || !ledger_enter(forget, &block))
        block.address = 0;
    return block;
}

static void restore(const struct ledger_visit *visit, void *argument)
{
    (void)visit;
    const struct block *block = argument;
    if (ledger_lock()) {
        if (block->generation == probe.generation)
            blocks_add(*block, false, &random_state);
        ledger_unlock();
    }
}

void heap_restore(const struct block *block)
{
    if (block->address != 0)
        ledger_enter(restore, (void *)block);
}
