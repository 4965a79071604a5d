/* What the calls of wick/labels.h cost, beside a free lock. Prints lines of NAME FIGURE UNIT. */
#include <wick/labels.h>

#include <pthread.h>
#include <stdio.h>
#include <time.h>

enum { BATCHES = 40, CALLS = 50000 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct wick_labels *held;

/* Defines a function that times a statement, by its fastest batch. */
#define TIMED(name, statement)                                                                \
    __attribute__((noinline, aligned(64))) static void time_##name(void)                      \
    {                                                                                         \
        double best = 1e9;                                                                    \
        for (int batch = 0; batch < BATCHES; batch++) {                                       \
            struct timespec from, to;                                                         \
            clock_gettime(CLOCK_MONOTONIC, &from);                                            \
            for (int i = 0; i < CALLS; i++) {                                                 \
                statement;                                                                    \
            }                                                                                 \
            clock_gettime(CLOCK_MONOTONIC, &to);                                              \
            const double ns =                                                                 \
                (double)((to.tv_sec - from.tv_sec) * 1000000000 + to.tv_nsec - from.tv_nsec); \
            best = ns < best ? ns : best;                                                     \
        }                                                                                     \
        printf(#name " %.3f ns\n", best / CALLS);                                             \
    }

TIMED(lock, pthread_mutex_lock(&lock); pthread_mutex_unlock(&lock))
TIMED(swap, held = wick_labels_swap(held))
TIMED(set, wick_label_set("trace_id", i % 2 ? "4bf92f3577b34da6a3ce929d0e0e4736"
                                            : "0af7651916cd43dd8448eb211c80319c"))
TIMED(save_and_free, wick_labels_free(wick_labels_save()))

static void *do_nothing(void *argument)
{
    return argument;
}

int main(void)
{
    /* glibc's locks are cheaper in a process that has never had a second thread. */
    pthread_t thread;
    if (pthread_create(&thread, NULL, do_nothing, NULL) != 0)
        return 1;
    pthread_join(thread, NULL);

    wick_label_set("route", "/checkout");
    held = wick_labels_save();
    time_lock();
    time_swap();
    time_set();
    time_save_and_free();
    return 0;
}
