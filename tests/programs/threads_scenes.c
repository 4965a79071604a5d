/* Threads in known states, for `wick threads`. Prints "ready", and runs until its input ends. */
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

#define NOINLINE __attribute__((noinline))

static struct {
    long balance[5];
    pthread_mutex_t lock;
} account;
static pthread_mutex_t ledger_lock;
static pthread_rwlock_t index_lock = PTHREAD_RWLOCK_INITIALIZER;
static pthread_barrier_t all_hold;
static atomic_long sink, faults, rounds, sent, received;
static atomic_bool ending;

static pthread_t start(void *(*function)(void *), const char *name)
{
    pthread_t thread;
    if (pthread_create(&thread, NULL, function, NULL) != 0)
        abort();
    pthread_setname_np(thread, name);
    return thread;
}

static NOINLINE void take(pthread_mutex_t *first, pthread_mutex_t *second)
{
    pthread_mutex_lock(first);
    pthread_barrier_wait(&all_hold);
    pthread_mutex_lock(second); /* blocks */
    sink++;
}

static void *pay(void *result)
{
    pthread_rwlock_wrlock(&index_lock);
    take(&account.lock, &ledger_lock);
    return result;
}

static void *audit(void *result)
{
    take(&ledger_lock, &account.lock);
    return result;
}

static void *audit_patiently(void *result)
{
    pthread_mutex_lock(&ledger_lock);
    pthread_barrier_wait(&all_hold);
    pthread_mutex_timedlock(&account.lock, &(struct timespec){.tv_sec = time(NULL) + 1000});
    return result;
}

static void *search(void *result)
{
    pthread_barrier_wait(&all_hold);
    pthread_rwlock_rdlock(&index_lock);
    return result;
}

static void *supervise(void *result)
{
    pthread_join(start(search, "search"), NULL);
    return result;
}

static void deadlock(const char *variant)
{
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    if (strcmp(variant, "robust") == 0)
        pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
    if (strcmp(variant, "recursive") == 0)
        pthread_mutexattr_settype(&attributes, PTHREAD_MUTEX_RECURSIVE);
    pthread_mutex_init(&ledger_lock, &attributes);
    pthread_barrier_init(&all_hold, NULL, 3);
    start(pay, "pay");
    start(strcmp(variant, "timed") == 0 ? audit_patiently : audit, "audit");
    start(supervise, "supervise");
}

static void *idle(void *result)
{
    pause();
    return result;
}

/* Only the frame pointer leads out of this frame, and the kernel does not show it. */
static void *idle_on_alloca(void *result)
{
    volatile char *const bytes = __builtin_alloca(100 + sink);
    bytes[0] = 0;
    pause();
    sink += bytes[0];
    return result;
}

static NOINLINE void spin_inner(void)
{
    while (!ending)
        continue;
}

static void *spin(void *result)
{
    spin_inner();
    sink++;
    return result;
}

static long now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000L + now.tv_nsec;
}

/* Is forever just about to wait, in a call that any stop makes fail. */
static void *flicker(void *result)
{
    const struct timespec moment = {.tv_nsec = 20000};
    sigset_t none;
    sigemptyset(&none);
    for (; !ending; rounds++) {
        for (const long until = now_ns() + 100000; now_ns() < until;)
            continue;
        faults += sigtimedwait(&none, NULL, &moment) != -1 || errno != EAGAIN;
    }
    return result;
}

static void *wait_long(void *result)
{
    struct epoll_event event;
    epoll_wait(epoll_create1(0), &event, 1, -1);
    faults++;
    return result;
}

static void count_signal(int number)
{
    (void)number;
    received++;
}

static void *signal_self(void *result)
{
    signal(SIGUSR1, count_signal);
    for (; !ending; sent++)
        raise(SIGUSR1);
    return result;
}

static void await_end(void)
{
    puts("ready");
    fflush(stdout);
    while (getchar() != EOF)
        continue;
    ending = 1;
}

static void fragile(void)
{
    start(wait_long, "wait_long");
    const pthread_t threads[] = {start(flicker, "flicker"), start(signal_self, "signal_self")};
    await_end();
    pthread_join(threads[0], NULL);
    pthread_join(threads[1], NULL);
    printf("%ld %ld %ld %ld\n", (long)faults, (long)rounds, (long)sent, (long)received);
}

int main(int argc, char **argv)
{
    const char *const scene = argc > 1 ? argv[1] : "";

    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    if (strcmp(scene, "fragile") == 0) {
        fragile();
        return 0;
    }
    if (strcmp(scene, "deadlock") == 0)
        deadlock(argc > 2 ? argv[2] : "");
    if (strcmp(scene, "idle") == 0)
        for (long i = argc > 2 ? strtol(argv[2], NULL, 10) : 1; i > 0; i--)
            start(idle, "idle\033[1m) R");
    if (strcmp(scene, "spin") == 0)
        start(spin, "spin");
    if (strcmp(scene, "alloca") == 0)
        start(idle_on_alloca, "alloca");
    if (strcmp(scene, "private") == 0)
        prctl(PR_SET_DUMPABLE, 0);
    if (strcmp(scene, "orphan") == 0) {
        start(idle, "idle");
        puts("ready");
        fflush(stdout);
        pthread_exit(NULL);
    }
    await_end();
    return 0;
}
