#include "probe/memory/entry_point.h"

#include "probe/real.h"

/* An allocator may call itself a few times as it starts. */
enum { CALLS_TO_WATCH = 16, NESTED_FOR_GOOD = 4 };

static void count_plain_call(struct entry_point *entry, entry_function *real)
{
    if (entry->n_nested_calls < NESTED_FOR_GOOD && entry->n_plain_calls < CALLS_TO_WATCH &&
        ++entry->n_plain_calls == CALLS_TO_WATCH)
        entry->next = real;
}

void *entry_watch(word a, word b, word c, struct entry_point *entry)
{
    if (!*entry->real)
        real_resolve();
    entry_function *const real = (entry_function *)*entry->real;
    if (!real) /* A program calls only those that its libc has. */
        __builtin_unreachable();

    /* Forgetting a block twice does no harm, and a sanitizer must see the host as its caller. */
    if (entry->shape == LIKE_FREE || !probe.records_heap) {
        count_plain_call(entry, real);
        return real(a, b, c, entry);
    }
    const struct heap_nesting nesting = heap_begin_call(entry_size(entry->shape, a, b, c));
    void *const result = real(a, b, c, entry);
    const bool is_nested = heap_end_call(nesting);

    if (!is_nested) {
        count_plain_call(entry, real);
    } else if (entry->n_nested_calls < NESTED_FOR_GOOD) {
        entry->n_nested_calls++;
        entry->n_plain_calls = 0;
        entry->next = entry_watch;
    }
    return result;
}

void *entry_allocate(word a, word b, word c, struct entry_point *entry)
{
    const size_t size = entry_size(entry->shape, a, b, c);
    const uint32_t multiple = heap_choose(size, __builtin_return_address(0));
    if (multiple == 0)
        return entry->next(a, b, c, entry);
    void *const result = entry_watch(a, b, c, entry);
    const bool is_stored = entry->shape == LIKE_POSIX_MEMALIGN;
    if (!is_stored || (int)(word)result == 0)
        heap_record(is_stored ? *(void **)a : result, size, multiple);
    return result;
}

/* A resized block counts as freed and newly allocated. NULL means failure, unless the size is 0. */
void *entry_resize(word a, word b, word c, struct entry_point *entry)
{
    const size_t size = entry_size(entry->shape, a, b, c);
    const struct block old = heap_forget(block_may_be_sampled((void *)a) ? (void *)a : NULL);
    const uint32_t multiple =
        heap_is_due(size) ? heap_choose(size, __builtin_return_address(0)) : 0;
    if (multiple == 0 && old.address == 0)
        return entry->next(a, b, c, entry);
    void *const resized = entry_watch(a, b, c, entry);
    if (!resized && size != 0)
        heap_restore(&old);
    heap_record(resized, size, multiple);
    return resized;
}

void *entry_release(word a, word b, word c, struct entry_point *entry)
{
    heap_forget((void *)a);
    return entry->next(a, b, c, entry);
}
