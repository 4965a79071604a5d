/* Contends for every type of mutex, robust or not and with priority inheritance or not. Their lock
 * words mean different things, and the kernel reads some of them. errno must be kept as well. */
#include "waits.h"

enum { THREADS = 3 };

static pthread_mutex_t mutex;
static int type, inside;
static double end;

static void *contend(void *unused)
{
    for (int i = 0; i < 3 || now() < end; i++) {
        const struct timespec late = after_us(CLOCK_REALTIME, 30000000);
        errno = EDOM;
        EXPECT(i % 2 ? pthread_mutex_lock(&mutex) : pthread_mutex_timedlock(&mutex, &late), 0);
        MUST(errno == EDOM && ++inside == 1);
        if (type == PTHREAD_MUTEX_RECURSIVE) {
            EXPECT(pthread_mutex_lock(&mutex), 0);
            EXPECT(pthread_mutex_unlock(&mutex), 0);
        } else if (type == PTHREAD_MUTEX_ERRORCHECK) {
            EXPECT(pthread_mutex_lock(&mutex), EDEADLK);
        }
        spin(i % 64 ? 2000 : 1500000);
        MUST(--inside == 0);
        errno = ERANGE;
        EXPECT(pthread_mutex_unlock(&mutex), 0);
        MUST(errno == ERANGE);
    }
    return unused;
}

int main(void)
{
    static const int types[] = {PTHREAD_MUTEX_NORMAL, PTHREAD_MUTEX_RECURSIVE,
                                PTHREAD_MUTEX_ERRORCHECK, PTHREAD_MUTEX_ADAPTIVE_NP};
    for (int i = 0; i < 8 * COUNT(types); i++) {
        pthread_t threads[THREADS];
        type = types[i / 8];
        make_mutex(&mutex, type, i & 1 ? PTHREAD_MUTEX_ROBUST : PTHREAD_MUTEX_STALLED,
                   i & 2 ? PTHREAD_PRIO_INHERIT : PTHREAD_PRIO_NONE,
                   i & 4 ? PTHREAD_PROCESS_SHARED : PTHREAD_PROCESS_PRIVATE);
        end = now() + 0.01;
        for (int t = 0; t < THREADS; t++)
            threads[t] = start(contend, NULL);
        for (int t = 0; t < THREADS; t++)
            join(threads[t]);
        EXPECT(pthread_mutex_destroy(&mutex), 0);
    }
    return pass();
}
