/* A server with stalls planted in it: stalls ROUNDS.
 *
 * Its thread `server` sleeps 5 ms in each round, and works a little. A third of the way through it
 * burns 200 ms of CPU, and at two thirds it sleeps for 200 ms while it holds a lock that the thread
 * `client` wants. It logs each as "NAME START END", in Unix seconds. With CALLS_TRIGGER
 * it then calls `wick_trigger`. With MANY_SPANS it only ends a flood of slow spans. */
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <wick/wick.h>

enum { STALL_NS = 200000000, WORK_NS = 200000, IDLE_THREADS = 6 };

static pthread_mutex_t table_lock = PTHREAD_MUTEX_INITIALIZER;
static sem_t is_locked, never;
static volatile long sink;

static long read_ns(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

__attribute__((always_inline)) static inline void spin(long ns)
{
    for (const long end = read_ns(CLOCK_THREAD_CPUTIME_ID) + ns;
         read_ns(CLOCK_THREAD_CPUTIME_ID) < end;)
        for (int i = 0; i < 20000; i++)
            sink = i;
}

__attribute__((noinline)) static void usual_work(void)
{
    spin(WORK_NS);
}

__attribute__((noinline)) static void planted_burst(void)
{
    spin(STALL_NS);
}

__attribute__((noinline)) static void planted_sleep(void)
{
    pthread_mutex_lock(&table_lock);
    sem_post(&is_locked);
    nanosleep(&(struct timespec){0, STALL_NS}, NULL);
    pthread_mutex_unlock(&table_lock);
    sink = 0;
}

static void stall(const char *name, void (*work)(void))
{
    wick_label_set("route", name);
    const struct wick_span span = wick_span_begin("request");
    const long start_ns = read_ns(CLOCK_REALTIME);
    work();
    const long end_ns = read_ns(CLOCK_REALTIME);
    wick_span_end(span);
    wick_label_set("route", "usual");
    printf("%s %ld.%03ld %ld.%03ld\n", name, start_ns / 1000000000, start_ns / 1000000 % 1000,
           end_ns / 1000000000, end_ns / 1000000 % 1000);
#ifdef CALLS_TRIGGER
    wick_trigger(NULL, NULL);
#endif
}

static void *serve(void *rounds)
{
    pthread_setname_np(pthread_self(), "server");
    for (long i = 0; i < (long)rounds; i++) {
        poll(NULL, 0, 5);
        const struct wick_span span = wick_span_begin("request");
        usual_work();
        wick_span_end(span);
        if (i == (long)rounds / 3)
            stall("burst", planted_burst);
        if (i == (long)rounds * 2 / 3)
            stall("sleep", planted_sleep);
    }
    return NULL;
}

static void *read_table(void *unused)
{
    pthread_setname_np(pthread_self(), "client");
    sem_wait(&is_locked);
    pthread_mutex_lock(&table_lock);
    pthread_mutex_unlock(&table_lock);
    return unused;
}

static void *idle(void *unused)
{
    pthread_setname_np(pthread_self(), "spare");
    sem_wait(&never);
    return unused;
}

int main(int argc, char **argv)
{
#ifdef MANY_SPANS
    const struct wick_span outermost = wick_span_begin("outermost");
    for (int round = 0; round < 200; round++) {
        struct wick_span nested[10];
        for (int i = 0; i < 10; i++)
            nested[i] = wick_span_begin("nested");
        poll(NULL, 0, 1);
        for (int i = 10; i-- > 0;)
            wick_span_end(nested[i]);
    }
    wick_span_end(outermost);
    return 0;
#endif
    pthread_t server, other;
    sem_init(&is_locked, 0, 0);
    sem_init(&never, 0, 0);
    for (int i = 0; i < IDLE_THREADS; i++)
        pthread_create(&other, NULL, idle, NULL);
    pthread_create(&other, NULL, read_table, NULL);
    pthread_create(&server, NULL, serve, (void *)(argc > 1 ? strtol(argv[1], NULL, 10) : 300));
    pthread_join(server, NULL);
    return 0;
}
