#include "probe/label/pool.h"

#include "probe/arch.h"
#include "probe/probe.h"

#include <sys/mman.h>

enum { SMALLEST_TEXT = 64, SIZE_CLASSES = 5, CHUNK_BYTES = 16 * 1024, SPARES = 2 };

_Static_assert(SMALLEST_TEXT << (SIZE_CLASSES - 1) == LABELS_MAX_BYTES, "any set fits a class");

/* A free set's identity is the address of the next. */
union free_list {
    struct {
        struct wick_labels *top;
        uint64_t changes; /* Stops a stale exchange from succeeding. */
    };
    unsigned __int128 whole;
};

static union free_list free_lists[SIZE_CLASSES];
static _Atomic size_t mapped_bytes;

static PROBE_LOCAL bool keeps_spares;
static PROBE_LOCAL struct wick_labels *spares[SIZE_CLASSES][SPARES];

static size_t class_of(size_t size)
{
    size_t class = 0;
    while ((size_t)SMALLEST_TEXT << class < size)
        class ++;
    return class;
}

/* The halves may be of different moments, which `replace_top` finds out. */
static union free_list peek(const union free_list *list)
{
    union free_list seen;
    seen.changes = __atomic_load_n(&list->changes, __ATOMIC_ACQUIRE);
    seen.top = __atomic_load_n(&list->top, __ATOMIC_ACQUIRE);
    return seen;
}

ARCH_WIDE_ATOMICS static bool replace_top(union free_list *list, union free_list seen,
                                          struct wick_labels *top)
{
    const union free_list next = {.top = top, .changes = seen.changes + 1};
    return __sync_bool_compare_and_swap(&list->whole, seen.whole, next.whole);
}

static void push(union free_list *list, struct wick_labels *set)
{
    union free_list seen;
    do {
        seen = peek(list);
        set->identity = (uintptr_t)seen.top;
    } while (!replace_top(list, seen, set));
}

static struct wick_labels *pop(union free_list *list)
{
    union free_list seen;
    do
        seen = peek(list);
    while (seen.top && !replace_top(list, seen, (struct wick_labels *)seen.top->identity));
    return seen.top;
}

/* Returns one new set, and frees the rest of a chunk. */
static struct wick_labels *grow(size_t class)
{
    if (probe_is_confined() || mapped_bytes >= LABEL_POOL_MAX_BYTES)
        return NULL;
    const long chunk = raw_syscall(SYS_mmap, NULL, CHUNK_BYTES, PROT_READ | PROT_WRITE,
                                   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (raw_failed(chunk))
        return NULL;
    mapped_bytes += CHUNK_BYTES;
    const size_t stride = sizeof(struct wick_labels) + ((size_t)SMALLEST_TEXT << class);
    for (size_t at = stride; at + stride <= CHUNK_BYTES; at += stride)
        push(&free_lists[class], (struct wick_labels *)((char *)chunk + at));
    return (struct wick_labels *)chunk;
}

struct wick_labels *label_pool_take(size_t size)
{
    const size_t class = class_of(size);
    struct wick_labels *set = NULL;
    for (size_t i = 0; i < SPARES && !set; i++) {
        set = spares[class][i];
        spares[class][i] = NULL;
    }
    set = set ?: pop(&free_lists[class]) ?: grow(class);
    if (set)
        set->size = size;
    return set;
}

void label_pool_give(struct wick_labels *set)
{
    if (!set)
        return;
    const size_t class = class_of(set->size);
    for (size_t i = 0; keeps_spares && i < SPARES; i++) {
        if (!spares[class][i]) {
            spares[class][i] = set;
            return;
        }
    }
    push(&free_lists[class], set);
}

void label_pool_begin_thread(void)
{
    keeps_spares = true;
}

void label_pool_end_thread(void)
{
    keeps_spares = false;
    for (size_t class = 0; class < SIZE_CLASSES; class ++) {
        for (size_t i = 0; i < SPARES; i++) {
            label_pool_give(spares[class][i]);
            spares[class][i] = NULL;
        }
    }
}
