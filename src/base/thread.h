/* thread.h: threads that leave every signal to the one that started them. */
#ifndef WICK_BASE_THREAD_H
#define WICK_BASE_THREAD_H

#include <pthread.h>
#include <signal.h>

/* As `pthread_create`, with all signals blocked in the new thread. */
static inline int thread_start_masked(pthread_t *thread, void *(*run)(void *), void *context)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    const int error = pthread_create(thread, NULL, run, context);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return error;
}

#endif
