/* Starts many small threads within limits on address space, mappings and pending signals that it
 * nearly uses up itself, and then makes a timer. */
#include "hazard.h"

#include <sys/resource.h>

enum { THREADS = 1000, STACK_BYTES = 128 * 1024, SPARE_MAPPINGS = 100, MIB = 1 << 20 };
#ifdef __aarch64__
enum { GUARD_BYTES = 64 * 1024 };
#else
enum { GUARD_BYTES = 4096 };
#endif

static pthread_barrier_t all_started;

static void *idle(void *unused)
{
    pthread_barrier_wait(&all_started);
    pause();
    return unused;
}

static long count_mappings(void)
{
    long count = 0;
    FILE *maps = fopen("/proc/self/maps", "r");
    for (int c; maps && (c = getc(maps)) != EOF;)
        count += c == '\n';
    MUST(maps && fclose(maps) == 0);
    return count;
}

static long own_status(const char *key)
{
    char line[256];
    long value = -1;
    FILE *status = fopen("/proc/self/status", "r");
    while (status && fgets(line, sizeof line, status))
        if (strncmp(line, key, strlen(key)) == 0)
            value = strtol(line + strlen(key), NULL, 10);
    MUST(status && fclose(status) == 0);
    return value;
}

static void start_threads(void)
{
    timer_t timer;
    const long mappings = count_mappings();
    pthread_barrier_init(&all_started, NULL, THREADS + 1);
    for (int i = 0; i < THREADS; i++)
        start_with_stack(idle, STACK_BYTES);
    pthread_barrier_wait(&all_started);
    MUST(timer_create(CLOCK_MONOTONIC, &(struct sigevent){.sigev_notify = SIGEV_NONE}, &timer) ==
         0);
    MUST(count_mappings() - mappings < 2 * THREADS + SPARE_MAPPINGS);
}

static void within_address_space(void)
{
    const rlim_t bytes =
        (rlim_t)own_status("VmSize:") * 1024 + THREADS * (STACK_BYTES + GUARD_BYTES) + 8 * MIB;
    MUST(setrlimit(RLIMIT_AS, &(struct rlimit){bytes, bytes}) == 0);
    start_threads();
}

/* The count is its user's, whose other processes come and go. Root can take a user of its own. */
static void within_signals(void)
{
    (void)!setuid(20000 + (uid_t)getpid() % 40000);
    const rlim_t count = (rlim_t)own_status("SigQ:") + THREADS - 100;
    MUST(setrlimit(RLIMIT_SIGPENDING, &(struct rlimit){count, count}) == 0);
    in_child(start_threads, "a child with few pending signals");
}

int main(void)
{
    compute(0.05);
    in_child(start_threads, "the child with no limit");
    in_child(within_address_space, "the child with little address space");
    in_child(within_signals, "the child with few pending signals");
    return pass();
}
