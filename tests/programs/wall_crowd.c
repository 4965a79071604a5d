/* Starts 3,000 threads within a second, which each sleep for one. Prints all threads' nanoseconds.
 */
#include <pthread.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

enum { THREADS = 3000, STACK_BYTES = 65536 };

static _Atomic long lived_ns;

static long now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000L + now.tv_nsec;
}

static void *live(void *born_ns)
{
    sleep(1);
    lived_ns += now_ns() - (long)born_ns;
    return NULL;
}

int main(void)
{
    static pthread_t threads[THREADS];
    const long start_ns = now_ns();
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    int count = 0;
    while (count < THREADS &&
           pthread_create(&threads[count], &attributes, live, (void *)now_ns()) == 0)
        if (++count % 10 == 0)
            usleep(3000);
    while (count > 0)
        pthread_join(threads[--count], NULL);
    printf("%ld\n", lived_ns + now_ns() - start_ns);
    return 0;
}
