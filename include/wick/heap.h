/* wick/heap.h: puts the blocks of a program's own allocator into the heap profiles. See wick.h for
 * what holds for every call.
 *
 *     void *pool_get(size_t size) { return wick_heap_add(take(size), size); }
 *     void pool_put(void *block) { give_back(wick_heap_remove(block)); }
 *
 * Blocks are sampled as malloc's are, so most calls take a nanosecond. Neither call uses malloc.
 * Both return `block`, and ignore NULL. To resize, remove the block before and add it after. */
#ifndef WICK_HEAP_H
#define WICK_HEAP_H

#include <stddef.h>
#include <stdint.h>

#include <wick/api.h>

WICK_API_BEGIN

/* Call after allocating. If the block lies in one that this thread has just had from malloc, that
 * one stops counting, so that no byte counts twice. An allocator that takes several from malloc
 * ahead of time passes each to `wick_heap_remove`. */
void *wick_heap_add(void *block, size_t size);

/* Call before the allocator can hand the address out again. Any thread may. */
void *wick_heap_remove(void *block);

/* The rest spares most calls the way into the library, which would cost more than they do. It is
 * for this header, libwick-wrap.a and the Rust crate. A zeroed one sends every call in. */
struct wick_heap_thread {
    uint64_t bytes_to_sample;
    uintptr_t last_block, last_size; /* Of the last sample. */
    const uint64_t *filter;          /* A bit for each 16 bytes, set if a sample may start there. */
    uintptr_t filter_mask;           /* For the number of a word. */
};

extern __thread struct wick_heap_thread wick_heap_thread __attribute__((tls_model("initial-exec")));

WICK_API_END

static inline int wick_heap_may_hold(const struct wick_heap_thread *thread, uintptr_t block)
{
    return !thread->filter || (__atomic_load_n(&thread->filter[(block >> 10) & thread->filter_mask],
                                               __ATOMIC_RELAXED) >>
                                   (block >> 4 & 63) &
                               1);
}

__attribute__((always_inline)) static inline void *wick_heap_add_inline(void *block, size_t size)
{
    __asm__(""
            : "+m"(wick_heap_thread)
            : "r"(block)); /* The compiler takes malloc to leave it alone. */
    if (__builtin_expect(size >= wick_heap_thread.bytes_to_sample ||
                             (uintptr_t)block - wick_heap_thread.last_block <
                                 wick_heap_thread.last_size,
                         0))
        return wick_heap_add(block, size);
    wick_heap_thread.bytes_to_sample -= size;
    return block;
}

static inline void *wick_heap_remove_inline(void *block)
{
    return __builtin_expect(wick_heap_may_hold(&wick_heap_thread, (uintptr_t)block), 0)
               ? wick_heap_remove(block)
               : block;
}

#define wick_heap_add(block, size) wick_heap_add_inline(block, size)
#define wick_heap_remove(block) wick_heap_remove_inline(block)

#endif
