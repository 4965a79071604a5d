/* create.c: hooks that have each new thread followed from its start. */
#include "probe/label/labels.h"
#include "probe/lifecycle.h"
#include "probe/load.h"
#include "probe/real.h"
#include "probe/thread/threads.h"

#include <errno.h>

static void *run_posix_thread(void *value)
{
    struct thread *const thread = value;
    threads_begin(thread);
    return thread->body.posix(thread->argument);
}

static int run_c11_thread(void *value)
{
    struct thread *const thread = value;
    threads_begin(thread);
    return thread->body.c11(thread->argument);
}

/* Returns the state for a thread about to be made, or NULL if it is to run unobserved. */
static struct thread *prepare(const pthread_attr_t *attributes, void *argument)
{
    load_now();
    probe.has_had_threads = true;
    if (!probe.is_following || probe_is_confined())
        return NULL;
    if (!probe_owns_process()) /* The child of a raw clone, which ran no fork handlers. */
        lifecycle_after_fork();
    struct thread *const thread = threads_prepare();
    if (!thread)
        return NULL;

    pthread_attr_t defaults;
    sigset_t own_mask;
    if (!attributes) {
        pthread_attr_init(&defaults);
        attributes = &defaults;
    }
    real_functions.pthread_attr_getstacksize(attributes, &thread->stack_size);
    const bool inherits_mask =
        !real_functions.pthread_attr_getsigmask_np ||
        real_functions.pthread_attr_getsigmask_np(attributes, &own_mask) != 0;
    signal_mask_inherit(thread, inherits_mask ? current_thread : NULL);
    labels_inherit(thread);
    thread->argument = argument;
    return thread;
}

HOOK int pthread_create(pthread_t *handle, const pthread_attr_t *attributes, void *(*body)(void *),
                        void *argument)
{
    if (!REAL(pthread_create)) /* A weak reference has found ours, and there is no libpthread. */
        return ENOSYS;
    struct thread *const thread = prepare(attributes, argument);
    if (!thread)
        return REAL(pthread_create)(handle, attributes, body, argument);
    thread->body.posix = body;
    const int error = REAL(pthread_create)(handle, attributes, run_posix_thread, thread);
    if (error != 0)
        threads_abandon(thread);
    return error;
}

HOOK __typeof__(thrd_create) hook_thrd_create;
HOOK int hook_thrd_create(thrd_t *handle, thrd_start_t body, void *argument)
{
    struct thread *const thread = prepare(NULL, argument);
    if (!thread)
        return REAL(thrd_create)(handle, body, argument);
    thread->body.c11 = body;
    const int result = REAL(thrd_create)(handle, run_c11_thread, thread);
    if (result != thrd_success)
        threads_abandon(thread);
    return result;
}

HOOK_VERSION(thrd_create, 28);
HOOK_VERSION(thrd_create, 34);
