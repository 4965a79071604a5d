/* Forks while other threads wait for a lock that pthread_atfork handlers take and release. The
 * child has the lock without its waiters, and contends for it anew. Then a process is killed while
 * it waits for a shared lock, and another while it holds it. */
#include "waits.h"
#include <stdatomic.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static atomic_int is_over;

static void lock(void)
{
    EXPECT(pthread_mutex_lock(&mutex), 0);
}

static void unlock(void)
{
    EXPECT(pthread_mutex_unlock(&mutex), 0);
}

static void *contend(void *unused)
{
    while (!is_over) {
        lock();
        spin(50000);
        unlock();
        usleep(100);
    }
    return unused;
}

static void contend_in_child(void)
{
    lock();
    const pthread_t thread = start(contend, NULL);
    usleep(1500);
    is_over = 1;
    unlock();
    join(thread);
}

static pid_t fork_to_lock(pthread_mutex_t *shared)
{
    const pid_t child = fork();
    MUST(child >= 0);
    if (child == 0) {
        EXPECT(pthread_mutex_lock(shared), 0);
        usleep(2000);
        raise(SIGKILL);
    }
    return child;
}

static void others_die(pthread_mutex_t *shared)
{
    EXPECT(pthread_mutex_lock(shared), 0);
    const pid_t waiter = fork_to_lock(shared);
    usleep(2000);
    MUST(kill(waiter, SIGKILL) == 0 && waitpid(waiter, NULL, 0) == waiter);
    const pid_t holder = fork_to_lock(shared);
    int error;
    do {
        EXPECT(pthread_mutex_unlock(shared), 0);
        usleep(500);
    } while ((error = pthread_mutex_lock(shared)) == 0);
    EXPECT(error, EOWNERDEAD);
    MUST(pthread_mutex_consistent(shared) == 0 && pthread_mutex_unlock(shared) == 0);
    MUST(waitpid(holder, NULL, 0) == holder);
}

int main(void)
{
    pthread_mutex_t *const shared = mmap(NULL, sizeof(pthread_mutex_t), PROT_READ | PROT_WRITE,
                                         MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    MUST(shared != MAP_FAILED && pthread_atfork(lock, unlock, unlock) == 0);
    make_mutex(shared, PTHREAD_MUTEX_NORMAL, PTHREAD_MUTEX_ROBUST, PTHREAD_PRIO_NONE,
               PTHREAD_PROCESS_SHARED);
    const pthread_t first = start(contend, NULL), second = start(contend, NULL);
    for (const double end = now() + 0.4; now() < end;) {
        in_child(contend_in_child, "the child");
        others_die(shared);
    }
    is_over = 1;
    join(first);
    join(second);
    return pass();
}
