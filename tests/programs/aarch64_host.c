/* Gives the probe one thing of each kind to see. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#include <wick/labels.h>
#include <wick/spans.h>

#include "run_burn.h"

#define FRAME __attribute__((noinline))

enum { BURN_MS = 150, BLOCK_BYTES = 64 << 20, HOLD_US = 100000 };

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
void *volatile block;

FRAME void crunch(void)
{
    burn(BURN_MS);
    __asm__ volatile("");
}

FRAME void allocate(void)
{
    block = malloc(BLOCK_BYTES);
}

FRAME void *contend(void *unused)
{
    pthread_mutex_lock(&mutex);
    pthread_mutex_unlock(&mutex);
    wick_label_set("tenant", "arm");
    const struct wick_span span = wick_span_begin("request");
    crunch();
    wick_span_end(span);
    return unused;
}

int main(void)
{
    pthread_t thread;

    crunch();
    allocate();
    pthread_mutex_lock(&mutex);
    pthread_create(&thread, NULL, contend, NULL);
    while (__atomic_load_n(&mutex.__data.__lock, __ATOMIC_RELAXED) != 2) /* Has a waiter. */
        usleep(1000);
    usleep(HOLD_US);
    pthread_mutex_unlock(&mutex);
    pthread_join(thread, NULL);
    puts("ok");
    return 0;
}
