#include "base/worker.h"

#include "base/thread.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/eventfd.h>

struct job_queue {
    struct job *first, **end;
};

struct worker {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    struct job_queue waiting, finished;
    bool is_busy;
    struct watch wakeup;
};

static void push(struct job_queue *queue, struct job *job)
{
    job->next = NULL;
    *queue->end = job;
    queue->end = &job->next;
}

static struct job *pop(struct job_queue *queue)
{
    struct job *const job = queue->first;
    if (job && !(queue->first = job->next))
        queue->end = &queue->first;
    return job;
}

static _Noreturn void *work(void *context)
{
    struct worker *const worker = context;
    pthread_mutex_lock(&worker->lock);
    for (;;) {
        struct job *const job = pop(&worker->waiting);
        worker->is_busy = job != NULL;
        if (!job) {
            pthread_cond_broadcast(&worker->changed);
            pthread_cond_wait(&worker->changed, &worker->lock);
            continue;
        }
        const bool returns = job->done != NULL;
        pthread_mutex_unlock(&worker->lock);
        job->run(job);
        pthread_mutex_lock(&worker->lock);
        if (returns) {
            push(&worker->finished, job);
            eventfd_write(worker->wakeup.fd, 1);
        }
    }
}

/* Returns whether there was one. */
static bool return_job(struct worker *worker)
{
    pthread_mutex_lock(&worker->lock);
    struct job *const job = pop(&worker->finished);
    pthread_mutex_unlock(&worker->lock);
    if (job)
        job->done(job);
    return job != NULL;
}

static void return_jobs(void *context)
{
    struct worker *const worker = context;
    eventfd_read(worker->wakeup.fd, &(eventfd_t){0});
    while (return_job(worker))
        continue;
}

struct worker *worker_start(const struct loop *loop, const char *name)
{
    struct worker *const worker = malloc(sizeof *worker);
    if (!worker)
        return NULL;
    *worker =
        (struct worker){.lock = PTHREAD_MUTEX_INITIALIZER,
                        .changed = PTHREAD_COND_INITIALIZER,
                        .waiting.end = &worker->waiting.first,
                        .finished.end = &worker->finished.first,
                        .wakeup = {eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK), return_jobs, worker}};
    pthread_t thread;
    if (loop_add(loop, &worker->wakeup) &&
        (errno = thread_start_masked(&thread, work, worker)) == 0) {
        pthread_setname_np(thread, name);
        return worker;
    }
    loop_remove(loop, &worker->wakeup);
    free(worker);
    return NULL;
}

void worker_add(struct worker *worker, struct job *job)
{
    pthread_mutex_lock(&worker->lock);
    push(&worker->waiting, job);
    pthread_mutex_unlock(&worker->lock);
    pthread_cond_broadcast(&worker->changed);
}

void worker_finish(struct worker *worker)
{
    do {
        pthread_mutex_lock(&worker->lock);
        while (worker->is_busy || worker->waiting.first)
            pthread_cond_wait(&worker->changed, &worker->lock);
        pthread_mutex_unlock(&worker->lock);
    } while (return_job(worker));
}
