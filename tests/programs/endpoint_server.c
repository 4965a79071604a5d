/* Does what each byte of its input says, and then prints a line.
 *   f  forks a worker that allocates 100 blocks of 1,000 bytes, and waits for it;
 *   e  the same in a new copy of this program, which the loader puts elsewhere;
 *   k  keeps a block of 4,096 bytes, and a resource in the custom profile "sessions";
 *   b  burns a third of a second of CPU;
 *   w  waits for a lock that another thread holds;
 *   t  starts 100 numbered threads that allocate, and then 100 whose names differ in letters;
 *   l  forks 40 workers that allocate under 1,000 sets of labels each, all different. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>
#include <wick/custom.h>
#include <wick/labels.h>

#define SEPARATE __attribute__((noinline))

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *volatile block;

static SEPARATE void serve_connection(void)
{
    for (int i = 0; i < 100; i++) {
        block = malloc(1000);
        free(block);
    }
}

static SEPARATE void serve_tenants(int worker)
{
    for (int i = 0; i < 1000; i++) {
        char key[16];
        char value[16];
        snprintf(key, sizeof key, "tenant%d", i % 10);
        snprintf(value, sizeof value, "%d-%d", worker, i);
        wick_labels_clear();
        wick_label_set(key, value);
        block = malloc(10);
        free(block);
    }
}

static void run_worker(int order, int number, const char *program)
{
    if (fork() != 0) {
        wait(NULL);
        return;
    }
    if (order == 'e')
        execl(program, program, "worker", NULL);
    else if (order == 'l')
        serve_tenants(number);
    else
        serve_connection();
    _exit(0);
}

static SEPARATE void keep_session(void)
{
    block = malloc(4096);
    wick_custom_add(wick_custom_get("sessions", NULL), (uintptr_t)block, 7);
    __asm__ volatile("");
}

static SEPARATE void burn(void)
{
    for (const clock_t end = clock() + CLOCKS_PER_SEC / 3; clock() < end;)
        for (volatile int i = 0; i < 100000; i++)
            continue;
}

static void *take_lock(void *unused)
{
    pthread_mutex_lock(&lock);
    pthread_mutex_unlock(&lock);
    return unused;
}

static SEPARATE void hold_lock(void)
{
    pthread_t thread;
    pthread_mutex_lock(&lock);
    pthread_create(&thread, NULL, take_lock, NULL);
    do
        usleep(5000);
    while (__atomic_load_n(&lock.__data.__lock, __ATOMIC_RELAXED) != 2); /* It has a waiter. */
    usleep(5000);
    pthread_mutex_unlock(&lock);
    pthread_join(thread, NULL);
}

static void *serve_in_thread(void *name)
{
    pthread_setname_np(pthread_self(), name);
    serve_connection();
    return NULL;
}

static void start_threads(void)
{
    for (int i = 0; i < 200; i++) {
        char name[16];
        pthread_t thread;
        if (i < 100)
            snprintf(name, sizeof name, "worker-%d", i);
        else
            snprintf(name, sizeof name, "job-%c%c", 'a' + i / 26, 'a' + i % 26);
        pthread_create(&thread, NULL, serve_in_thread, name);
        pthread_join(thread, NULL);
    }
}

int main(int argc, char **argv)
{
    if (argc == 2) {
        serve_connection();
        return 0;
    }
    for (int order; (order = getchar()) != EOF; puts("done"), fflush(stdout)) {
        if (order == 'k')
            keep_session();
        else if (order == 'b')
            burn();
        else if (order == 't')
            start_threads();
        else if (order == 'w')
            hold_lock();
        else
            for (int i = 0; i < (order == 'l' ? 40 : 1); i++)
                run_worker(order, i, argv[0]);
    }
    return 0;
}
