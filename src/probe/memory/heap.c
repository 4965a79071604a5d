#include "probe/memory/heap.h"

#include "probe/memory/peak.h"
#include "probe/memory/poisson.h"
#include "probe/memory/regions.h"
#include "probe/random.h"

/* While no heap is recorded, a thread looks again after this much, in case it has begun. */
enum { IDLE_BYTES = 4096 };

PROBE_LOCAL struct wick_heap_thread heap_thread;
extern PROBE_LOCAL struct wick_heap_thread wick_heap_thread __attribute__((alias("heap_thread")));
static PROBE_LOCAL uint64_t random_state; /* 0 until it has been seeded. */
static PROBE_LOCAL bool has_drawn;        /* The count is a real one. */
static PROBE_LOCAL uint64_t outer_mark;   /* 1 more than the size of the watched call, or 0. */

void heap_restart(void)
{
    heap_thread.bytes_to_sample = random_state = 0;
    has_drawn = false;
}

struct heap_nesting heap_begin_call(size_t size)
{
    const struct heap_nesting nesting = {heap_thread.bytes_to_sample, size + 1 ?: SIZE_MAX,
                                         has_drawn};
    heap_thread.bytes_to_sample = 0;
    outer_mark = nesting.mark;
    return nesting;
}

bool heap_end_call(struct heap_nesting nesting)
{
    const bool is_nested = outer_mark != nesting.mark;
    outer_mark = 0;
    heap_thread.bytes_to_sample = nesting.bytes_to_sample;
    has_drawn = nesting.has_drawn;
    return is_nested;
}

uint32_t heap_choose(size_t size, const void *caller)
{
    const uint64_t interval = probe.settings.heap_interval;
    const uint64_t mark = outer_mark;
    outer_mark = 0;
    has_drawn &= mark == 0 && probe.records_heap && probe_is_active();
    if (!probe.records_heap || !probe_is_active() || (mark != 0 && size >= mark - 1)) {
        heap_thread.bytes_to_sample = mark != 0 ? 0 : IDLE_BYTES;
        return 0;
    }
    if (interval == 1) {
        heap_thread.bytes_to_sample = 0;
        return 1;
    }
    random_state = random_state ?: machine_cycles() ^ (uintptr_t)&random_state;
    if (!has_drawn) {
        has_drawn = true;
        heap_thread.bytes_to_sample = poisson_distance(random_next(&random_state), interval);
        if (!heap_is_due(size))
            return 0;
    }
    heap_thread.bytes_to_sample = poisson_distance(random_next(&random_state), interval);
    const uint32_t multiple =
        current_thread ? storm_count(&current_thread->storm, size, caller) : 1;
    return (random_next(&random_state) & (multiple - 1)) == 0 ? multiple : 0;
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
    struct block block = {.address = allocation->address,
                          .size = allocation->size,
                          .amount = weigh(allocation),
                          .origin = visit->thread->storm.origin};
    block.thinning = described->thinning = (uint8_t)__builtin_ctz(allocation->multiple);
    block.halves = peak_draw_halves(block.amount, &random_state);
    if (!ledger_lock())
        return;
    block.site = ledger_site(described);
    ledger_add_allocated(block.site, block.amount);
    regions_note_heap(block.address);
    blocks_add(block, &random_state);
    ledger_unlock();
    heap_thread.last_block = allocation->address;
    heap_thread.last_size = allocation->size;
    storm_keep(&visit->thread->storm, block.address, allocation->multiple);
}

void heap_record(void *address, size_t size, uint32_t multiple)
{
    if (address && multiple != 0 && (size > 0 || probe.settings.heap_interval == 1))
        ledger_enter(record, &(struct allocation){(uintptr_t)address, size, multiple});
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

static void withdraw(const struct ledger_visit *visit, void *argument)
{
    (void)visit;
    if (!ledger_lock())
        return;
    const struct block block = blocks_remove((uintptr_t)argument);
    if (block.address != 0)
        ledger_add_allocated(block.site, amount_negated(block.amount));
    ledger_unlock();
}

void heap_withdraw_last(void)
{
    heap_thread.last_size = 0;
    if (blocks_may_hold(heap_thread.last_block))
        ledger_enter(withdraw, (void *)heap_thread.last_block);
}

static void restore(const struct ledger_visit *visit, void *argument)
{
    (void)visit;
    const struct block *block = argument;
    if (ledger_lock()) {
        if (block->generation == probe.generation)
            blocks_add(*block, &random_state);
        ledger_unlock();
    }
}

void heap_restore(const struct block *block)
{
    if (block->address != 0)
        ledger_enter(restore, (void *)block);
}
