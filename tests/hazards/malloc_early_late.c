/* Allocates where little else is alive: before any library constructor has run, in the last
 * round of thread-specific destructors, and after main has returned. */
#include "hazard.h"

enum { ROUNDS = 4 }; /* the least PTHREAD_DESTRUCTOR_ITERATIONS that POSIX allows */
static pthread_key_t keys[40];
static char *early;
static int destructor_calls;

static void allocate_much(void)
{
    for (int i = 0; i < 50; i++)
        allocate_some();
}

static void on_thread_exit(void *value)
{
    uintptr_t round = (uintptr_t)value;
    allocate_much();
    spin(100000);
    destructor_calls++;
    if (round < ROUNDS)
        pthread_setspecific(keys[COUNT(keys) - 1], (void *)(round + 1));
}

static void before_libraries(void)
{
    MUST((early = calloc(1, 100)) != NULL);
    memcpy(early, "early", sizeof "early");
    allocate_much();
    for (int i = 0; i < COUNT(keys); i++)
        MUST(pthread_key_create(&keys[i], on_thread_exit) == 0);
}
__attribute__((used, section(".preinit_array"))) static void (*preinit)(void) = before_libraries;

__attribute__((constructor)) static void before_main(void)
{
    MUST((early = realloc(early, 1 << 20)) != NULL);
    work(0.1);
}

static void *worker(void *unused)
{
    MUST(pthread_setspecific(keys[COUNT(keys) - 1], (void *)1) == 0);
    return unused;
}

int main(void)
{
    int threads = 0;
    for (double end = now() + 0.6; now() < end; threads++)
        join(start(worker, NULL));
    MUST(destructor_calls == threads * ROUNDS);
    return 0;
}

__attribute__((destructor)) static void after_main(void)
{
    work(0.1);
    MUST(strcmp(early, "early") == 0);
    free(early);
    pass();
}
