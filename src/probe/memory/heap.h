/* heap.h: what the allocator's hooks do around each call. All of it keeps errno, takes little
 * stack, and works before constructors and after destructors. */
#ifndef WICK_PROBE_MEMORY_HEAP_H
#define WICK_PROBE_MEMORY_HEAP_H

#include "probe/memory/blocks.h"

#include <wick/heap.h>

/* `wick_heap_thread`, which programs also use inline. Its count is 0 in a new thread, so that the
 * first allocation takes the slow path. */
extern __attribute__((visibility("hidden"))) PROBE_LOCAL struct wick_heap_thread heap_thread;

/* The whole cost of most allocations. If it returns true, call `heap_choose` next. */
static inline bool heap_is_due(size_t size)
{
    return __builtin_expect(arch_count_down(&heap_thread.bytes_to_sample, size), 0);
}

/* Restarts the count. Returns how many like it this allocation stands for beyond the usual weight:
 * 1 as a rule, more in a storm, and 0 if it is not to be recorded. */
uint32_t heap_choose(size_t size, const void *caller);

/* Records a block, unless it is NULL or the multiple is 0. */
void heap_record(void *address, size_t size, uint32_t multiple);

/* Around a call of the allocator: keeps what it asks of other hooks from counting. The second
 * returns whether it asked. If an exception skips that, one allocation as large may be missed. */
struct heap_nesting {
    uint64_t bytes_to_sample, mark;
    bool has_drawn;
};
struct heap_nesting heap_begin_call(size_t size);
bool heap_end_call(struct heap_nesting nesting);

/* Call before the allocator can hand the address out again. Returns what was known of it. */
struct block heap_forget(const void *address);

/* Undoes `heap_forget`, for a block that a failed call has left alone. */
void heap_restore(const struct block *block);

/* Has the block that this thread recorded last count as never allocated, unless it was freed. */
void heap_withdraw_last(void);

/* Call once the settings are known, and in the child of a fork. */
void heap_restart(void);

#endif
