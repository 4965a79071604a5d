/* What the programs about locks and waits have in common. */
#ifndef WAITS_H
#define WAITS_H

#include "hazard.h"

#define EXPECT(call, code)                                                                \
    do {                                                                                  \
        int got = (call);                                                                 \
        CHECK(got == (code), "line %d: %s gave %d, not %s", __LINE__, #call, got, #code); \
    } while (0)

static inline struct timespec after_us(clockid_t clock, long microseconds)
{
    struct timespec t;
    clock_gettime(clock, &t);
    const long ns = t.tv_nsec + microseconds * 1000;
    return (struct timespec){t.tv_sec + ns / 1000000000, ns % 1000000000};
}

static inline void make_mutex(pthread_mutex_t *mutex, int type, int robustness, int protocol,
                              int sharing)
{
    pthread_mutexattr_t attr;
    MUST(pthread_mutexattr_init(&attr) == 0 && pthread_mutexattr_settype(&attr, type) == 0 &&
         pthread_mutexattr_setrobust(&attr, robustness) == 0 &&
         pthread_mutexattr_setprotocol(&attr, protocol) == 0 &&
         pthread_mutexattr_setpshared(&attr, sharing) == 0);
    EXPECT(pthread_mutex_init(mutex, &attr), 0);
}

#endif
