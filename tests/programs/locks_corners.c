/* As a program: one slow reader keeps a writer out for 0.3 s, while quick readers come and go.
 * Then it waits in a copy of this file, built as a library with no symbol versions. */
#include <dlfcn.h>
#include <pthread.h>
#include <unistd.h>

#define SITE __attribute__((noinline))

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
static pthread_rwlock_t rwlock = PTHREAD_RWLOCK_INITIALIZER;
static _Atomic int is_done, is_writing;

static void *wake(void *unused)
{
    pthread_mutex_lock(&mutex);
    is_done = 1;
    pthread_cond_signal(&condition);
    pthread_mutex_unlock(&mutex);
    return unused;
}

void wait_for_waker(void)
{
    pthread_t waker;
    pthread_mutex_lock(&mutex);
    pthread_create(&waker, NULL, wake, NULL);
    while (!is_done)
        pthread_cond_wait(&condition, &mutex);
    pthread_mutex_unlock(&mutex);
}

static void *writer(void *unused)
{
    is_writing = 1;
    pthread_rwlock_wrlock(&rwlock);
    pthread_rwlock_unlock(&rwlock);
    return unused;
}

SITE static void quick_reader(void)
{
    pthread_rwlock_rdlock(&rwlock);
    pthread_rwlock_unlock(&rwlock);
    usleep(3000);
}

SITE static void slow_reader(void)
{
    pthread_t thread;
    pthread_rwlock_rdlock(&rwlock);
    pthread_create(&thread, NULL, writer, NULL);
    while (!is_writing)
        usleep(1000);
    for (int i = 0; i < 100; i++)
        quick_reader();
    pthread_rwlock_unlock(&rwlock);
    pthread_join(thread, NULL);
}

int main(int argc, char **argv)
{
    slow_reader();
    void (*const in_library)(void) = dlsym(dlopen(argv[argc - 1], RTLD_NOW), "wait_for_waker");
    in_library();
    return 0;
}
