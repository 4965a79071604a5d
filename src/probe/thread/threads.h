/* threads.h: the probe's state for each thread, from its start to its last destructor. */
#ifndef WICK_PROBE_THREAD_THREADS_H
#define WICK_PROBE_THREAD_THREADS_H

#include "arena/labels.h"
#include "arena/sites.h"
#include "probe/cpu/timer.h"
#include "probe/memory/storm.h"
#include "probe/probe.h"
#include "probe/signal/mask.h"
#include "probe/stack/copy.h"
#include "probe/thread/name.h"

enum {
    /* Some of the host's handlers run here too (host_handler.h). */
    SIGNAL_STACK_BYTES = 64 * 1024,
    WORK_STACK_BYTES = 16 * 1024,
    THREAD_SCRATCH_HEADER_BYTES = 192,
    DEFERRED_WAITS = 2, /* One as a waiter, and one as a holder. */

};

struct wait_sample {
    enum site_kind kind;
    const void *lock;
    const void *held;
    uint64_t count_parts, delay_ns;
    uint64_t length_ns, ended_ns; /* By `waits_now`. */
};

/* See waits.h. */
struct deferred_wait {
    bool is_set;
    struct wait_sample sample;
    struct stack_copy stack;
};

/* Lies at the top of a slot: a guard page, the signal stack, the work stack, this. Only the few
 * pages that samples touch become resident. Slots are reused and never unmapped. */
struct thread {
    pid_t tid;
    _Atomic bool is_live; /* It belongs to a running thread, whose signal is open. */
    struct thread_signals signals;
    struct cpu_clock cpu;

    struct storm storm;
    uintptr_t stack_start, stack_end; /* Certainly within the thread's own stack. */
    stack_t host_stack;               /* The alternate stack that the host set. */

    union {
        void *(*posix)(void *);
        int (*c11)(void *);
    } body;
    void *argument;
    size_t stack_size;
    struct wick_labels *inherited_labels;
    struct deferred_wait *deferred; /* DEFERRED_WAITS of them, in a slot of their own; or NULL. */
    int64_t began_ns;               /* 0 if unknown. */
    int destructor_rounds;
    struct thread *next_made;
    struct thread *_Atomic next_free;

    /* Where a record is put together. */
    _Alignas(16) char scratch[THREAD_SCRATCH_HEADER_BYTES + ARENA_MAX_FRAMES * sizeof(uint64_t) +
                              LABELS_MAX_BYTES];
};

/* NULL in a thread that the probe does not follow. */
extern PROBE_LOCAL struct thread *current_thread;

static inline void *thread_work_stack_top(struct thread *thread)
{
    return thread;
}

static inline void *thread_signal_stack(struct thread *thread)
{
    return (char *)thread - WORK_STACK_BYTES - SIGNAL_STACK_BYTES;
}

static inline bool thread_stack_holds(const struct thread *thread, uintptr_t address)
{
    return address >= thread->stack_start && address < thread->stack_end;
}

/* Follows the calling thread, and from now on every new one. */
void threads_start(void);

/* Both follow a calling thread that was not so far. The second is async-signal-safe. */
void threads_adopt_caller(void);
void threads_adopt_in_handler(int signal_number);

bool threads_follows(pid_t tid);

/* As recording begins: has every followed thread start its sampling. */
void threads_sample_all(void);

/* Ends every thread's doze (idle.h). Async-signal-safe. */
void threads_wake_all(uint64_t *random);

void threads_after_fork(void);

/* For thread/create.c. The first returns the state for a thread about to be made, or NULL if it is
 * to run unobserved. The second is for that thread to call, and the third in case there is none. */
struct thread *threads_prepare(void);
void threads_begin(struct thread *thread);
void threads_abandon(struct thread *thread);

/* Stops every thread's sampling. */
void threads_stop_all(void);

#endif
