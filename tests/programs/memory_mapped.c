/* Maps memory in every way that changes what `mapped` should hold, beside a heap and a thread whose
 * mappings are not the program's own. */
#include "memory_truth.h"

#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>

enum { OPEN = PROT_READ | PROT_WRITE, ANONYMOUS = MAP_PRIVATE | MAP_ANONYMOUS };
static const size_t page = 4096;

#define HOLDS(pages) printf("mapped inuse_space %s %zu\n", __func__, (pages)*page)

static inline __attribute__((always_inline)) char *map(void *at, size_t pages, int protection,
                                                       int flags)
{
    char *const start = mmap(at, pages * page, protection, flags, -1, 0);
    MUST(start != MAP_FAILED);
    return start;
}

SITE static void whole(void)
{
    map(NULL, 10, OPEN, ANONYMOUS);
    map(NULL, 3, PROT_READ, MAP_SHARED | MAP_ANONYMOUS);
    MUST(mmap64(NULL, page + 1, OPEN, ANONYMOUS, -1, 0) != MAP_FAILED);
    MUST(munmap(map(NULL, 100, OPEN, ANONYMOUS), 100 * page) == 0);
    HOLDS(15);
}

SITE static void partly_unmapped(void)
{
    char *const start = map(NULL, 100, OPEN, ANONYMOUS);
    MUST(munmap(start, 10 * page) == 0 && munmap(start + 95 * page, 5 * page) == 0);
    MUST(munmap(start + 40 * page, 1) == 0 && munmap(start + 50 * page, 10 * page) == 0);
    MUST(munmap(start + 45 * page, 20 * page) == 0); /* Across a hole. */
    HOLDS(64);
}

SITE static void refused(void)
{
    char *const start = map(NULL, 8, OPEN, ANONYMOUS);
    MUST(munmap(start + 1, page) != 0 && munmap(start, 0) != 0);
    MUST(mmap(start, page, OPEN, ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0) == MAP_FAILED);
    MUST(mremap(start, 4 * page, 6 * page, 0) == MAP_FAILED);
    MUST(mprotect(start + 1, page, PROT_NONE) != 0);
    HOLDS(8);
}

SITE static void on_top(char *start)
{
    map(start, 7, OPEN, ANONYMOUS | MAP_FIXED);
    HOLDS(7);
}

SITE static char *mapped_over(void)
{
    char *const start = map(NULL, 50, OPEN, ANONYMOUS);
    const int file = open("/proc/self/exe", O_RDONLY);
    MUST(mmap(start, 2 * page, PROT_READ, MAP_PRIVATE | MAP_FIXED, file, 0) == start);
    MUST(mmap(NULL, page, PROT_READ, MAP_PRIVATE, file, 0) != MAP_FAILED);
    map(start + 40 * page, 4, PROT_NONE, ANONYMOUS | MAP_FIXED);
    HOLDS(50 - 2 - 4 - 7);
    return start + 10 * page;
}

SITE static void remapped(void)
{
    MUST(mremap(map(NULL, 10, OPEN, ANONYMOUS), 10 * page, 1000 * page, MREMAP_MAYMOVE) !=
         MAP_FAILED);
    MUST(mremap(map(NULL, 30, OPEN, ANONYMOUS), 30 * page, 20 * page, 0) != MAP_FAILED);
    char *const target = map(NULL, 9, OPEN, ANONYMOUS);
    MUST(mremap(map(NULL, 5, OPEN, ANONYMOUS), 5 * page, 5 * page, MREMAP_MAYMOVE | MREMAP_FIXED,
                target) == target);
    HOLDS(1000 + 20 + 9);
}

SITE static char *reserved(void)
{
    char *const start = map(NULL, 1 << 18, PROT_NONE, ANONYMOUS | MAP_NORESERVE);
    HOLDS(0);
    return start;
}

SITE static void opened(char *start)
{
    MUST(mprotect(start, 30 * page, OPEN) == 0 &&
         mprotect(start + 20 * page, 20 * page, OPEN) == 0);
    MUST(mprotect(start, 10 * page, PROT_READ) == 0);
    MUST(mprotect(start + 35 * page, 10 * page, PROT_NONE) == 0);
    HOLDS(35);
}

static void *allocate(void *unused)
{
    for (size_t size = 16; size <= 64 << 20; size *= 2)
        MUST(keep(malloc(size))); // NOLINT(clang-analyzer-unix.Malloc): it must stay mapped
    return unused;
}

int main(void)
{
    pthread_t thread;
    whole();
    partly_unmapped();
    refused();
    on_top(mapped_over());
    remapped();
    opened(reserved());
    allocate(NULL);
    MUST(pthread_create(&thread, NULL, allocate, NULL) == 0 && pthread_join(thread, NULL) == 0);
    return 0;
}
