/* A process is killed while it waits for a shared mutex. Long after, another waits for 50 ms. */
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

static pthread_mutex_t *mutex;

static pid_t keep_waiting(void)
{
    pthread_mutex_lock(mutex);
    const pid_t child = fork();
    if (child == 0)
        _exit(pthread_mutex_lock(mutex) || pthread_mutex_unlock(mutex));
    while (__atomic_load_n(&mutex->__data.__lock, __ATOMIC_RELAXED) != 2)
        usleep(1000);
    usleep(50000);
    return child;
}

int main(void)
{
    pthread_mutexattr_t shared;
    pthread_mutexattr_init(&shared);
    pthread_mutexattr_setpshared(&shared, PTHREAD_PROCESS_SHARED);
    mutex = mmap(NULL, sizeof(pthread_mutex_t), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS,
                 -1, 0);
    pthread_mutex_init(mutex, &shared);
    kill(keep_waiting(), SIGKILL);
    wait(NULL);
    pthread_mutex_unlock(mutex);
    usleep(700000);
    keep_waiting();
    pthread_mutex_unlock(mutex);
    return wait(NULL) < 0;
}
