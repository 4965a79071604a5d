/* Every way into a C allocator: memory_entries [BLOCKS_EACH]. It is also built as a plugin. */
#include "memory_truth.h"

#include <malloc.h>
#include <stdint.h>
#include <string.h>

// NOLINTBEGIN(clang-analyzer-unix.Malloc): what stays live is what is measured

__attribute__((weak)) void *mallocx(size_t size, int flags);
__attribute__((weak)) void *rallocx(void *block, size_t size, int flags);
__attribute__((weak)) size_t xallocx(void *block, size_t size, size_t extra, int flags);
__attribute__((weak)) void dallocx(void *block, int flags);
__attribute__((weak)) void sdallocx(void *block, size_t size, int flags);

enum { ALIGN_64_FLAG = 6, FIRST_BYTES = 100 };

static char text[1000];
static volatile size_t zero = 0, too_much = SIZE_MAX / 2;

static inline __attribute__((always_inline)) void *posix_aligned(size_t size)
{
    void *block;
    return posix_memalign(&block, 256, size) == 0 ? block : NULL;
}

WAY(malloc, 1001, malloc(size), free(block))
WAY(calloc, 1002, calloc(3, size / 3), free(block))
WAY(realloc_of_null, 1003, realloc(keep(NULL), size), free(block))
WAY(reallocarray_of_null, 1004, reallocarray(keep(NULL), 4, size / 4), free(block))
WAY(posix_memalign, 1005, posix_aligned(size), free(block))
WAY(aligned_alloc, 1024, aligned_alloc(64, size), free(block))
WAY(memalign, 1007, memalign(128, size), free(block))
WAY(valloc, 1008, valloc(size), free(block))
WAY(pvalloc, 4096, pvalloc(size), free(block))
WAY(strdup, sizeof text, strdup(text), free(block))
WAY(strndup, 901, strndup(text, size - 1), free(block))
WAY(mallocx, 1010, mallocx(size, 0), dallocx(block, 0))
WAY(aligned_mallocx, 1011, mallocx(size, ALIGN_64_FLAG), sdallocx(block, size, ALIGN_64_FLAG))

static void **small_blocks;

/* Makes the blocks that the next way resizes, so none of them stays live. */
SITE static void outgrown(size_t count)
{
    small_blocks = calloc(count, sizeof *small_blocks);
    for (size_t i = 0; i < count; i++)
        small_blocks[i] = malloc(FIRST_BYTES);
}

static void resize_by(void (*way)(size_t), size_t count)
{
    outgrown(count);
    way(count);
    free(small_blocks);
}

WAY(realloc, 1012, realloc(small_blocks[i], size), free(block))
WAY(reallocarray, 1014, reallocarray(small_blocks[i], 2, size / 2), free(block))
WAY(rallocx, 1015, rallocx(small_blocks[i], size, 0), free(block))

SITE static void by_failure(void *block)
{
    void *aligned;
    MUST(!keep(realloc(keep(block), too_much)));
    MUST(!keep(reallocarray(keep(block), too_much, 4)));
    MUST(!keep(malloc(too_much)) && !keep(calloc(too_much, 4)));
    MUST(posix_memalign(&aligned, 64, too_much) != 0);
    MUST(!rallocx || !keep(rallocx(block, too_much, 0)));
}

SITE static void by_surviving_failure(void)
{
    by_failure(keep(malloc(1 << 20)));
    report_live(__func__, 1, 1 << 20);
    report_allocated(__func__, 1, 1 << 20);
    report_live("by_failure", 0, 0);
}

/* Some allocators answer a size of 0 with a new block. */
SITE static void by_realloc_to_nothing(void)
{
    free(keep(realloc(keep(malloc(1 << 20)), zero)));
    report_live(__func__, 0, 0);
}

/* Both sizes are size classes, so what xallocx returns is also what was asked for. */
SITE static void by_xallocx(void)
{
    report_live(__func__, 1, xallocx(mallocx(4 << 20, 0), 2 << 20, 0, 0));
}

int main(int argc, char **argv)
{
    const size_t count = number_or(argc > 1 ? argv[1] : NULL, 5);
    static void (*const ways[])(size_t) = {
        by_malloc,         by_calloc,        by_realloc_of_null, by_reallocarray_of_null,
        by_posix_memalign, by_aligned_alloc, by_memalign,        by_valloc,
        by_strdup,         by_strndup};
    memset(text, 'x', sizeof text - 1);
    fputs(mallocx ? "has mallocx\n" : "has no mallocx\n", stderr);
    printf("heap inuse_space outgrown 0\n"); /* Also makes stdout's buffer, outside any way. */

    by_surviving_failure();
    by_realloc_to_nothing();
    for (size_t i = 0; i < sizeof ways / sizeof *ways; i++)
        ways[i](count);
    resize_by(by_realloc, count);
    resize_by(by_reallocarray, count);
    if (mallocx) {
        by_mallocx(count);
        by_aligned_mallocx(count);
        resize_by(by_rallocx, count);
        by_xallocx();
    } else {
        by_pvalloc(count); /* jemalloc has none, and cannot free glibc's. */
    }
    return 0;
}

// NOLINTEND(clang-analyzer-unix.Malloc)
