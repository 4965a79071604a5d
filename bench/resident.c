/* Resident memory with one thread, and what each further thread adds. Every thread first computes
 * under a deep stack for long enough to fill a profiler's buffers. Prints in the manner of cost.c.
 * `resident heap` instead gives the memory of the host and of wick's processes, with a huge heap.
 */
#include "big_heap.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { THREADS = 16, DEPTH = 100, CPU_NS = 300000000 };

static pthread_barrier_t barrier;

/* smaps_rollup counts pages; the figures of statm and status lag behind. */
static long resident_kb(long pid)
{
    char text[2048] = "", path[64];
    snprintf(path, sizeof path, "/proc/%ld/smaps_rollup", pid);
    FILE *file = fopen(path, "r");
    if (!file || fread(text, 1, sizeof text - 1, file) == 0 || !strstr(text, "Rss:"))
        abort();
    fclose(file);
    return strtol(strstr(text, "Rss:") + strlen("Rss:"), NULL, 10);
}

/* NOLINTNEXTLINE(misc-no-recursion): a deep stack is the point. */
__attribute__((noinline)) static void compute_below(int depth)
{
    volatile int counter = 0;
    struct timespec used = {0, 0};
    if (depth > 0)
        compute_below(depth - 1);
    while (depth == 0 && used.tv_nsec < CPU_NS) {
        for (counter = 0; counter < 100000; counter++)
            continue;
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    }
    counter++;
}

static void *compute_and_wait(void *unused)
{
    compute_below(DEPTH);
    pthread_barrier_wait(&barrier);
    pthread_barrier_wait(&barrier);
    return unused;
}

/* Pages that the processes share count once in each, so this errs against wick. */
static int measure_with_big_heap(void)
{
    hold_big_heap();
    sleep(2); /* For the agent to read what it will. */
    long all_kb = resident_kb(getpid());
    const char *const agent = getenv("WICK_AGENT");
    if (agent)
        all_kb += resident_kb(strtol(agent, NULL, 10)) + resident_kb(getppid());
    printf("all %ld KB\n", all_kb);
    return 0;
}

int main(int argc, char **argv)
{
    if (argc == 2 && strcmp(argv[1], "heap") == 0)
        return measure_with_big_heap();
    pthread_t threads[THREADS];
    compute_below(DEPTH);
    long alone_kb = resident_kb(getpid());

    pthread_barrier_init(&barrier, NULL, THREADS + 1);
    for (int i = 0; i < THREADS; i++)
        if (pthread_create(&threads[i], NULL, compute_and_wait, NULL) != 0)
            abort();
    pthread_barrier_wait(&barrier);
    long together_kb = resident_kb(getpid());
    pthread_barrier_wait(&barrier);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);

    printf("host %ld KB\nthread %.1f KB\n", alone_kb, (double)(together_kb - alone_kb) / THREADS);
    return 0;
}
