#include "remote/thread_stop.h"

#include "base/clock.h"
#include "remote/registers.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

#define PATIENCE_NS (2 * NS_PER_SECOND)

enum { POLL_NS = 20000, SLEEPER_ATTEMPTS = 4 };

struct stop {
    struct remote_process *remote;
    pid_t pid, tid;
    struct remote_sleeper *thread;
    enum remote_result result;
    bool missed; /* It was no longer running, and was left alone. */
};

static void read_stopped(struct stop *stop)
{
    struct unwind_registers registers;
    int64_t call;

    if (!remote_registers_take(stop->tid, &registers, &call))
        return;
    stop->thread->call = (struct remote_call){.number = call >= 0 ? call : REMOTE_NO_CALL};
    remote_unwind(stop->remote, stop->tid, &registers, &stop->thread->stack);
    stop->result = REMOTE_OK;
}

static enum remote_result await_stop(pid_t tid, int *status)
{
    const int64_t deadline = clock_ns(CLOCK_MONOTONIC) + PATIENCE_NS;
    pid_t changed;

    while ((changed = waitpid(tid, status, __WALL | WNOHANG)) == 0) {
        if (clock_ns(CLOCK_MONOTONIC) > deadline)
            return REMOTE_RUNNING;
        nanosleep(&(struct timespec){.tv_nsec = POLL_NS}, NULL);
    }
    return changed == tid && WIFSTOPPED(*status) ? REMOTE_OK : REMOTE_GONE;
}

/* Has a thread of its own, because only its tracer's end lets go of a thread that never stops. */
static void *trace(void *context)
{
    struct stop *const stop = context;
    struct remote_call call;
    int status;

    stop->result = remote_thread_call(stop->pid, stop->tid, NULL, &call);
    stop->missed = stop->result == REMOTE_OK;
    if (stop->result != REMOTE_RUNNING)
        return NULL;
    if (ptrace(PTRACE_SEIZE, stop->tid, NULL, NULL) != 0) {
        stop->result = errno == ESRCH ? REMOTE_GONE : REMOTE_DENIED;
        return NULL;
    }
    ptrace(PTRACE_INTERRUPT, stop->tid, NULL, NULL);
    stop->result = await_stop(stop->tid, &status);
    if (stop->result != REMOTE_OK)
        return NULL;
    stop->result = REMOTE_GONE;
    read_stopped(stop);
    const long intercepted = status >> 16 == 0 ? WSTOPSIG(status) : 0;
    ptrace(PTRACE_DETACH, stop->tid, NULL, intercepted);
    return NULL;
}

/* Ctrl-Z would leave the thread stopped, and Ctrl-C could lose one of its signals. */
static void trace_undisturbed(struct stop *stop)
{
    sigset_t all, before;
    pthread_t tracer;

    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    if (pthread_create(&tracer, NULL, trace, stop) == 0)
        pthread_join(tracer, NULL);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

enum remote_result thread_stop_and_read(struct remote_process *remote, pid_t pid, pid_t tid,
                                        struct remote_sleeper *thread, bool *asleep)
{
    enum { MAX_ROUNDS = 100 };

    remote_prepare(remote, tid);
    for (int round = 0; round < MAX_ROUNDS; round++) {
        for (int attempt = 0; attempt < SLEEPER_ATTEMPTS; attempt++) {
            const enum remote_result result = remote_read_sleeper(remote, tid, NULL, thread);
            *asleep = result == REMOTE_OK;
            if (result != REMOTE_RUNNING)
                return result;
        }
        struct stop stop = {remote, pid, tid, thread, REMOTE_RUNNING, false};
        trace_undisturbed(&stop);
        if (!stop.missed)
            return stop.result;
    }
    return REMOTE_RUNNING;
}
