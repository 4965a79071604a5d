#include "upload/delivery.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/file_time.h"
#include "base/text.h"
#include "base/thread.h"
#include "upload/queue.h"
#include "upload/sender.h"
#include "upload/spool/path.h"

#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/utsname.h>

/* How often an idle worker looks for what another agent has left, and for what one still holds. */
#define IDLE_NS (60 * NS_PER_SECOND)
#define SHARED_NS NS_PER_SECOND

/* A last flush does not wait out its limit for a destination that is not there, or denies access.
 */
enum { MAX_SHUT_OUT_IN_FLUSH = 3 };

/* A destination and its thread. */
struct worker {
    struct delivery *delivery;
    const struct exporter *exporter;
    struct queue *queue;
    bool has_news, has_ended;
};

struct delivery {
    const struct delivery_plan *plan;
    struct worker workers[N_EXPORTERS];
    size_t n_workers;
    struct utsname machine;

    pthread_mutex_t lock; /* For the workers' flags and the deadline. Never held over any I/O. */
    pthread_cond_t changed;
    int64_t finish_by_ns; /* 0 until the last flush. */
};

/* When a worker's next round may start. */
struct pace {
    unsigned n_failures; /* Of rounds in a row. */
    int64_t asked_ns;    /* By the server. */
    int64_t backoff_ns;
    bool is_flushing;
};

static void wait_until(struct delivery *delivery, int64_t time_ns)
{
    pthread_cond_timedwait(&delivery->changed, &delivery->lock,
                           &(struct timespec){time_ns / NS_PER_SECOND, time_ns % NS_PER_SECOND});
}

/* With the lock held. Returns false if no round is left. */
static bool await_round(struct worker *worker, struct pace *pace)
{
    struct delivery *const delivery = worker->delivery;
    for (;;) {
        if (delivery->finish_by_ns && !pace->is_flushing)
            *pace = (struct pace){.asked_ns = pace->asked_ns, .is_flushing = true};
        const bool is_free = pace->n_failures == 0 && worker->has_news;
        const int64_t due_ns = MAX(pace->asked_ns, is_free ? 0 : pace->backoff_ns);
        const int64_t now = clock_ns(CLOCK_MONOTONIC);
        if (pace->is_flushing && MAX(now, due_ns) >= delivery->finish_by_ns)
            return false;
        if (now >= due_ns)
            return true;
        wait_until(delivery, due_ns);
    }
}

static void *run_worker(void *context)
{
    struct worker *const worker = context;
    struct delivery *const delivery = worker->delivery;
    struct pace pace = {0};
    pthread_mutex_lock(&delivery->lock);
    while (await_round(worker, &pace)) {
        worker->has_news = false;
        pthread_mutex_unlock(&delivery->lock);
        const struct round round = queue_make_round(worker->queue);
        const int64_t now = clock_ns(CLOCK_MONOTONIC);
        pace.n_failures = !round.is_blocked ? 0 : round.made_progress ? 1 : pace.n_failures + 1;
        pace.asked_ns = now + round.retry_after_ns;
        pace.backoff_ns =
            now + (round.is_blocked
                       ? upload_backoff_ns(pace.n_failures, worker->exporter->max_backoff_ns)
                   : round.met_other_sender ? SHARED_NS
                                            : IDLE_NS);
        pthread_mutex_lock(&delivery->lock);
        if (pace.is_flushing &&
            (!round.is_blocked || (round.is_shut_out && pace.n_failures >= MAX_SHUT_OUT_IN_FLUSH)))
            break;
    }
    worker->has_ended = true;
    pthread_cond_broadcast(&delivery->changed);
    pthread_mutex_unlock(&delivery->lock);
    return NULL;
}

static int start_worker(struct worker *worker, struct wick_error *err)
{
    pthread_t thread;
    const int error = thread_start_masked(&thread, run_worker, worker);
    errno = error;
    if (error != 0)
        return wick_fail_errno(err, "cannot start a thread for uploads");
    pthread_setname_np(thread, "wick-upload");
    pthread_detach(thread);
    return WICK_OK;
}

static int open_queue_in(const char *root, bool must_open, const struct delivery_plan *plan,
                         const struct destination *destination, struct queue **queue,
                         struct wick_error *err)
{
    char path[PATH_MAX];
    if (!spool_folder(path, root, destination, plan->service))
        return wick_fail_errno(err, "cannot keep uploads in '%.200s'", root);
    return queue_open(destination, path, plan->spool_bytes, must_open, queue, err);
}

/* A user with no home to write to gets a spool beside the profiles, where the next run looks too.
 */
static int open_queue(const struct delivery_plan *plan, const struct directory *directory,
                      const struct destination *destination, struct queue **queue,
                      struct wick_error *err)
{
    if (plan->spool)
        return open_queue_in(plan->spool, plan->must_start, plan, destination, queue, err);
    char root[PATH_MAX + sizeof "/.spool"];
    if (spool_default_root(root) &&
        open_queue_in(root, false, plan, destination, queue, err) == WICK_OK)
        return WICK_OK;
    const bool is_run = text_starts_with(directory->path, RUNS_FOLDER "/");
    snprintf(root, sizeof root, "%s/.spool", is_run ? RUNS_FOLDER : directory->path);
    return open_queue_in(root, plan->must_start, plan, destination, queue, err);
}

bool delivery_name_process(struct delivery_plan *plan, pid_t pid)
{
    if (plan->destinations.count == 0)
        return true;
    if (!plan->pid) {
        void *const shared = mmap(NULL, sizeof *plan->pid, PROT_READ | PROT_WRITE,
                                  MAP_SHARED | MAP_ANONYMOUS, -1, 0);
        if (shared == MAP_FAILED)
            return false;
        plan->pid = shared;
        vec_for_each (destination, &plan->destinations)
            destination->pid = plan->pid;
    }
    *plan->pid = pid;
    return true;
}

int delivery_open(const struct delivery_plan *plan, const struct directory *directory,
                  struct delivery **delivery, struct wick_error *err)
{
    *delivery = NULL;
    if (plan->destinations.count == 0)
        return WICK_OK;
    struct delivery *const made = malloc(sizeof *made);
    if (!made)
        return wick_fail_memory(err);
    *made = (struct delivery){.plan = plan, .lock = PTHREAD_MUTEX_INITIALIZER};
    uname(&made->machine);
    int status = WICK_OK;
    vec_for_each (destination, &plan->destinations) {
        struct worker *const worker = &made->workers[made->n_workers++];
        *worker = (struct worker){.delivery = made, .exporter = destination->exporter};
        status = status ?: open_queue(plan, directory, destination, &worker->queue, err);
    }
    if (status != WICK_OK) {
        for (size_t i = 0; i < made->n_workers; i++)
            queue_close(made->workers[i].queue);
        free(made);
        return status;
    }
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&made->changed, &attributes);
    *delivery = made;
    for (size_t i = 0; status == WICK_OK && i < made->n_workers; i++)
        status = start_worker(&made->workers[i], err);
    return status;
}

void delivery_add(struct delivery *delivery, const char *kind, const struct wick_profile *profile)
{
    if (!delivery || upload_is_empty(profile))
        return;
    const struct delivery_plan *const plan = delivery->plan;
    struct upload upload = {kind,
                            profile,
                            plan->service,
                            plan->labels.items,
                            plan->labels.count,
                            .host = delivery->machine.nodename};
    upload_draw_id(&upload);
    for (struct worker *worker = delivery->workers;
         worker < delivery->workers + delivery->n_workers; worker++) {
        queue_add(worker->queue, &upload);
        pthread_mutex_lock(&delivery->lock);
        worker->has_news = true;
        pthread_cond_broadcast(&delivery->changed);
        pthread_mutex_unlock(&delivery->lock);
    }
}

void delivery_finish(struct delivery *delivery)
{
    if (!delivery)
        return;
    pthread_mutex_lock(&delivery->lock);
    delivery->finish_by_ns = clock_ns(CLOCK_MONOTONIC) + delivery->plan->flush_limit_ns;
    pthread_cond_broadcast(&delivery->changed);
    for (size_t i = 0; i < delivery->n_workers; i++)
        while (!delivery->workers[i].has_ended &&
               clock_ns(CLOCK_MONOTONIC) < delivery->finish_by_ns)
            wait_until(delivery, delivery->finish_by_ns);
    pthread_mutex_unlock(&delivery->lock);
    for (size_t i = 0; i < delivery->n_workers; i++)
        queue_finish(delivery->workers[i].queue);
}

size_t delivery_get_status(struct delivery *delivery, struct delivery_status status[N_EXPORTERS])
{
    const size_t count = delivery ? delivery->n_workers : 0;
    for (size_t i = 0; i < count; i++)
        status[i] = queue_get_status(delivery->workers[i].queue);
    return count;
}
