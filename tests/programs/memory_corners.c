/* Patterns that a sampling heap profiler can get badly wrong. Usage: memory_corners MODE */
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>

#define SITE __attribute__((noinline))

enum { MIB = 1 << 20, STEP_BYTES = 65536, STEPS = 20000 };

static void *volatile last;
static int in_clock;

/* As libfaketime's, this one allocates and cannot be entered twice. */
int clock_gettime(clockid_t clock, struct timespec *now)
{
    (void)clock;
    if (in_clock++)
        abort();
    if (!getenv("PLAIN_CLOCK")) /* An allocator may read the clock itself. */
        free(last = malloc(64 * MIB));
    *now = (struct timespec){0};
    return --in_clock;
}

SITE static void one_wrapper(size_t size)
{
    last = malloc(size);
    __asm__ volatile("");
}

SITE static void scratch(void)
{
    for (int i = 0; i < 300000; i++) {
        one_wrapper(MIB);
        free(last);
    }
}

SITE static void load_index(void)
{
    one_wrapper(200 * MIB);
    __asm__ volatile("");
}

SITE static void grow_arena(void)
{
    char *arena = mmap(NULL, (size_t)STEPS * STEP_BYTES, PROT_NONE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    for (size_t i = 0; i < STEPS; i++)
        if (mprotect(arena + i * STEP_BYTES, STEP_BYTES, PROT_READ | PROT_WRITE) != 0)
            abort();
}

SITE static void free_by_size(void)
{
    void (*const free_size)(void *, size_t) = dlsym(RTLD_DEFAULT, "mi_free_size");
    free_size(last = malloc(64 * MIB), 64 * MIB);
    __asm__ volatile("");
}

SITE static void suppressed_leak(void)
{
    last = malloc(64 * MIB);
    last = NULL;
}

int main(int argc, char **argv)
{
    const char *mode = argc == 2 ? argv[1] : "";
    struct timespec now;
    if (strcmp(mode, "storm") == 0) {
        scratch();
        load_index();
    } else if (strcmp(mode, "arena") == 0) {
        grow_arena();
    } else if (strcmp(mode, "mimalloc") == 0) {
        free_by_size();
    } else if (strcmp(mode, "leak") == 0) {
        suppressed_leak();
    } else {
        return clock_gettime(CLOCK_REALTIME, &now);
    }
    return 0;
}
