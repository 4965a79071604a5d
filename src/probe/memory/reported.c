/* reported.c: allocators inside the program, which no exported hook can stand in front of
 * (wick/heap.h and wick/wrap.h). */
#include "probe/memory/allocators.h"
#include "probe/memory/entry_point.h"
#include "probe/rebind.h"
#include "probe/stack/modules.h"

#include <wick/wrap.h>

#undef wick_heap_add
#undef wick_heap_remove

_Static_assert(BLOCK_GRAIN_SHIFT == 4, "programs have the filter's grain compiled in");
_Static_assert(offsetof(struct entry_point, next) == offsetof(struct wick_wrapped, next) &&
                   sizeof(struct entry_point) <= offsetof(struct wick_wrapped, hook),
               "a wrapped function begins with its entry point");

static void show_filter(void)
{
    heap_thread.filter_mask = BLOCK_LARGE_MASK;
    heap_thread.filter = (const uint64_t *)&block_filter.words[BLOCK_LARGE_MASK];
}

void *wick_heap_add(void *block, size_t size)
{
    if ((uintptr_t)block - heap_thread.last_block < heap_thread.last_size)
        heap_withdraw_last();
    if (heap_is_due(size))
        heap_record(block, size, heap_choose(size, __builtin_return_address(0)));
    return block;
}

void *wick_heap_remove(void *block)
{
    show_filter();
    if (block_may_be_sampled(block))
        heap_forget(block);
    return block;
}

// clang-format off
#define SHAPES(X) \
    X(LIKE_MALLOC) X(LIKE_CALLOC) X(LIKE_MEMALIGN) X(LIKE_POSIX_MEMALIGN) X(LIKE_REALLOC) \
    X(LIKE_REALLOCARRAY) X(LIKE_FREE) X(LIKE_STRDUP) X(LIKE_STRNDUP)
// clang-format on

#define DEFINE(shape)                                                            \
    static void *pass_##shape(word a, word b, word c, struct wick_wrapped *self) \
    {                                                                            \
        show_filter();                                                           \
        return entry_pass(a, b, c, (struct entry_point *)self, shape);           \
    }
SHAPES(DEFINE)

/* Returns false for a shape of a later release. */
static bool hook(struct wick_wrapped *function)
{
#define CASE(shape)                                                                               \
    case WICK_##shape:                                                                            \
        *(struct entry_point *)function = (struct entry_point)ENTRY_POINT(function->real, shape); \
        function->hook = pass_##shape;                                                            \
        return true;
    switch (function->shape) {
        SHAPES(CASE)
    }
    return false;
}

/* A function that a shared library defines has its hook already. One that the executable exports
 * is also called by libraries, which the linker could not wrap, and they free its blocks. */
void wick_heap_wrap(struct wick_wrapped *const *functions, size_t count)
{
    enum { MAX_FUNCTIONS = 64 };
    struct rebinding rebindings[MAX_FUNCTIONS];
    void *reals[MAX_FUNCTIONS] = {0};
    size_t n_exported = 0;
    if (!allocators_are_wanted() || probe_is_confined())
        return;
    for (size_t i = 0; i < count && i < MAX_FUNCTIONS; i++) {
        struct wick_wrapped *const function = functions[i];
        const struct link_map *object = modules_object_at((void *)function->wrapper);
        if (object != modules_object_at((void *)function->real) || !hook(function))
            continue;
        function->thread_offset = (char *)&heap_thread - (char *)__builtin_thread_pointer();
        if (object == _r_debug.r_map)
            rebindings[n_exported++] =
                (struct rebinding){function->name, (void *)function->wrapper, &reals[i]};
    }
    if (!rebind(_r_debug.r_map, rebindings, n_exported, REBIND_PROCESS))
        probe_count(COUNTER_UNHOOKED_ALLOCATOR, 1);
}
