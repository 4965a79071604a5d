/* Threads fight over one mutex for a fixed time. Prints the time that each turn took, which is the
 * inverse of the lock's throughput.
 *
 *   cc -O2 -D_GNU_SOURCE -pthread contend.c -o contend && ./contend THREADS
 */
#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum { MAX_THREADS = 64, WARM_UP_US = 30000, WINDOW_US = 200000, STEPS = 100 };

static _Alignas(64) struct {
    pthread_mutex_t mutex;
    uint64_t turns;
} guarded = {.mutex = PTHREAD_MUTEX_INITIALIZER};
static _Alignas(64) atomic_bool is_over;

static void compute(void)
{
    uint64_t x = 1;
    for (int i = 0; i < STEPS; i++) {
        x = x * 6364136223846793005ULL + 1;
        __asm__ volatile("" : "+r"(x));
    }
}

/* As much work inside the lock as outside, so that two threads already want all of its time. */
static void *fight(void *unused)
{
    while (!is_over) {
        pthread_mutex_lock(&guarded.mutex);
        compute();
        guarded.turns++;
        pthread_mutex_unlock(&guarded.mutex);
        compute();
    }
    return unused;
}

static uint64_t turns_after(useconds_t delay, double *now_ns)
{
    struct timespec t;
    usleep(delay);
    pthread_mutex_lock(&guarded.mutex);
    const uint64_t turns = guarded.turns;
    clock_gettime(CLOCK_MONOTONIC, &t);
    pthread_mutex_unlock(&guarded.mutex);
    *now_ns = (double)t.tv_sec * 1e9 + (double)t.tv_nsec;
    return turns;
}

int main(int argc, char **argv)
{
    pthread_t threads[MAX_THREADS];
    const long count = argc == 2 ? strtol(argv[1], NULL, 10) : 0;
    if (count < 1 || count > MAX_THREADS) {
        fprintf(stderr, "usage: contend THREADS, from 1 to %d\n", MAX_THREADS);
        return 2;
    }
    for (long i = 0; i < count; i++)
        if (pthread_create(&threads[i], NULL, fight, NULL) != 0)
            abort();

    double begin, end;
    const uint64_t before = turns_after(WARM_UP_US, &begin), after = turns_after(WINDOW_US, &end);
    is_over = 1;
    for (long i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
    printf("contend %.2f ns-per-turn\n", (end - begin) / (double)(after - before));
    return 0;
}
