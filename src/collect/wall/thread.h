/* thread.h: looks at one thread from outside, and books its time since the last look.
 * Times are on the monotonic clock. */
#ifndef WICK_COLLECT_WALL_THREAD_H
#define WICK_COLLECT_WALL_THREAD_H

#include "collect/wall/account.h"
#include "remote/process.h"

struct wall_thread {
    pid_t tid;
    pid_t inner_tid;
    struct remote_files files; /* `schedstat` while it lives, and the others while it is busy. */
    uint32_t n_changes;        /* Looks that found it had run, since it was last quiet. */
    uint64_t pointer;          /* For `remote_labels_read`. */
    bool is_listed;
    bool was_seen;
    bool is_asleep;
    bool has_ended;          /* A look found it gone. */
    bool wakes_often;        /* Between its last two looks, too often for them to follow. */
    bool was_busy;           /* When it was last seen asleep. */
    bool is_known_nap;       /* A sleep in that stack has proved brief. */
    bool has_slept;          /* Between the last two readings of its status. */
    uint8_t glances_left;    /* Looks that may do without that. */
    uint8_t n_close_samples; /* Recent CPU samples with little time between, */
    int64_t sampled_ns;      /* and the time of the last. */

    struct remote_schedule schedule; /* These two as of `changed_ns`. */
    int64_t n_sleeps;
    int64_t changed_ns;   /* The last look that found it had run. */
    int64_t checked_ns;   /* It had not run again by then. */
    int64_t booked_ns;    /* Its time until then is owed or paid. */
    int64_t unsampled_ns; /* With CPU_FROM_LOOKS: what it has run, and no CPU sample stands for. */
    int64_t ended_ns;     /* 0 unless a source has said. */
    int64_t unbooked_cpu_ns; /* By its CPU samples since. */
    int64_t naps_ns;         /* The oldest of the sleep that is owed, if it has been put off. */
    struct wall_account account;
};

/* Its time counts from `since_ns`. Returns NULL if memory ran out. */
struct wall_thread *wall_thread_new(struct process *process, pid_t tid, int64_t since_ns);
void wall_thread_free(struct wall_thread *thread);

/* Takes over the sample's stack. */
void wall_thread_add_sample(struct wall_thread *thread, struct wall_cpu_sample *sample);

/* Neither gone nor on its way out. */
bool wall_thread_is_alive(const struct wall_thread *thread);

/* Returns false if the thread is gone or on its way out. */
bool wall_thread_look(struct wall_thread *thread);

/* Pays all its time so far, given that a sleeper has not run since its last look. */
void wall_thread_settle(struct wall_thread *thread, int64_t until_ns);

/* The same for the last time. It keeps its last state and stack. */
void wall_thread_close(struct wall_thread *thread, int64_t until_ns);

#endif
