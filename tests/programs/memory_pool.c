/* Allocators of the program's own that report their blocks: memory_pool [BLOCKS_EACH]. */
#include "memory_truth.h"

#include <sys/mman.h>
#include <wick/heap.h>

// NOLINTBEGIN(clang-analyzer-unix.Malloc): what stays live is what is measured

enum { CHUNK_BYTES = 1 << 20, HEADER_BYTES = 16, MAX_CHUNKS_AHEAD = 64 };

static void *from_malloc(void)
{
    return keep(malloc(CHUNK_BYTES));
}

static void *from_mmap(void)
{
    return mmap(NULL, CHUNK_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

static void *from_stock(void)
{
    static void *stock[MAX_CHUNKS_AHEAD];
    static size_t n_used;
    for (size_t i = 0; n_used == 0 && i < MAX_CHUNKS_AHEAD; i++)
        stock[i] = wick_heap_remove(from_malloc());
    MUST(n_used < MAX_CHUNKS_AHEAD);
    return stock[n_used++];
}

static struct pool {
    void *(*refill)(void);
    char *next, *end;
} on_malloc = {.refill = from_malloc}, on_mmap = {.refill = from_mmap},
  on_stock = {.refill = from_stock};

SITE static void *pool_get(struct pool *pool, size_t size)
{
    if ((size_t)(pool->end - pool->next) < size) {
        pool->next = (char *)pool->refill() + HEADER_BYTES;
        pool->end = pool->next + CHUNK_BYTES - HEADER_BYTES;
    }
    pool->next += size;
    return wick_heap_add(pool->next - size, size);
}

static void *with_header(size_t size)
{
    return wick_heap_add((char *)keep(malloc(size + HEADER_BYTES)) + HEADER_BYTES, size);
}

WAY(pool_on_malloc, 1008, pool_get(&on_malloc, size), wick_heap_remove(block))
WAY(pool_on_mmap, 1024, pool_get(&on_mmap, size), wick_heap_remove(block))
WAY(passing_on, 1003, wick_heap_add(malloc(size), size), free(wick_heap_remove(block)))
WAY(header, 1004, with_header(size), free((char *)wick_heap_remove(block) - HEADER_BYTES))

SITE static void by_pool_on_stock(size_t count)
{
    for (size_t i = 0; i < count; i++)
        keep(pool_get(&on_stock, 1040));
    report_live(__func__, count, 1040);
}

int main(int argc, char **argv)
{
    const size_t count = number_or(argc > 1 ? argv[1] : NULL, 3000);
    printf("heap inuse_space nowhere 0\n"); /* Makes stdout's buffer, outside any way. */
    MUST(!wick_heap_add(NULL, 1 << 30) && !wick_heap_remove(NULL));
    by_pool_on_malloc(count);
    by_pool_on_mmap(count);
    by_passing_on(count);
    by_header(count);
    by_pool_on_stock(count);
    return 0;
}

// NOLINTEND(clang-analyzer-unix.Malloc)
