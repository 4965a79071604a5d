/* A service for the schedule's tests. It obeys each line of its input, and answers "done":
 *   work N   works in bursts of about a millisecond, with N ms of sleep in between;
 *   rest     stops working;
 *   hold N   holds N MiB, and no longer what it held before;
 *   child    forks a process that ends while holding a block.
 * At the end of its input it prints "UNIX_NS CPU_NS" for many moments, and its allocations. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { BURST_ROUNDS = 1000000, MAX_MOMENTS = 100000, MOMENT_NS = 7000000, RESTING = -1 };

static _Atomic long sleep_ms = RESTING;
static _Atomic int has_ended;
static void *volatile block, *volatile held;
static long n_allocations;

static struct datetime {
    long unix_ns, cpu_ns;
} moments[MAX_MOMENTS];
static size_t n_moments;

static long read_ns(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

static void note_moment(void)
{
    moments[n_moments++] =
        (struct datetime){read_ns(CLOCK_REALTIME), read_ns(CLOCK_PROCESS_CPUTIME_ID)};
}

__attribute__((noinline)) static void burst(void)
{
    block = malloc(1000);
    uint64_t state = 1;
    for (int i = 0; i < BURST_ROUNDS; i++) {
        state = state * 6364136223846793005U + 1;
        __asm__ volatile("" : "+r"(state));
    }
    free(block);
    n_allocations++;
}

static void *work(void *unused)
{
    note_moment();
    while (!has_ended) {
        const long ms = sleep_ms;
        if (ms != RESTING)
            burst();
        if (n_moments < MAX_MOMENTS - 1 &&
            read_ns(CLOCK_REALTIME) - moments[n_moments - 1].unix_ns > MOMENT_NS)
            note_moment();
        if (ms != 0)
            usleep(ms == RESTING ? 20000 : (useconds_t)ms * 1000);
    }
    return unused;
}

__attribute__((noinline)) static void hold(long mib)
{
    free(held);
    held = mib > 0 ? malloc((size_t)mib << 20) : NULL;
    if (held)
        memset(held, 1, (size_t)mib << 20);
}

int main(void)
{
    pthread_t worker;
    pthread_create(&worker, NULL, work, NULL);
    for (char line[64]; fgets(line, sizeof line, stdin); puts("done"), fflush(stdout)) {
        const long number = strtol(line + strcspn(line, " "), NULL, 10);
        if (strncmp(line, "work", 4) == 0) {
            sleep_ms = number;
        } else if (strncmp(line, "hold", 4) == 0) {
            hold(number);
        } else if (strncmp(line, "child", 5) != 0) {
            sleep_ms = RESTING;
        } else if (fork() == 0) {
            hold(16);
            _exit(0);
        } else {
            wait(NULL);
        }
    }
    has_ended = 1;
    pthread_join(worker, NULL);
    note_moment();
    for (size_t i = 0; i < n_moments; i++)
        printf("%ld %ld\n", moments[i].unix_ns, moments[i].cpu_ns);
    printf("%ld\n", n_allocations);
    return 0;
}
