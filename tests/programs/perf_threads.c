/* Spends a little CPU time in a thread for each name among its arguments, for perf to record. */
#include <pthread.h>
#include <sys/prctl.h>
#include <time.h>

static inline __attribute__((always_inline)) void count(void)
{
    for (volatile int i = 0; i < 100000; i++)
        continue;
}

/* Their names are numbers too, in hexadecimal. */
__attribute__((noinline)) static void add(void)
{
    struct timespec spent;
    do
        count();
    while (clock_gettime(CLOCK_THREAD_CPUTIME_ID, &spent) == 0 && spent.tv_nsec < 5000000);
}

static void *face(void *name)
{
    prctl(PR_SET_NAME, name);
    add();
    return NULL;
}

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        pthread_t thread;
        if (pthread_create(&thread, NULL, face, argv[i]) != 0 || pthread_join(thread, NULL) != 0)
            return 1;
    }
    return 0;
}
