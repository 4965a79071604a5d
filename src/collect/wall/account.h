/* account.h: one thread's time, from when the kernel has counted it until it has a stack.
 *
 * Time is first owed, as running, runnable or asleep, and is paid into the `wall` profile when a
 * stack of that sort turns up. So the totals do not depend on how often a thread is caught in each
 * state. What is owed may be negative for a while, since the kernel books a wait only when it ends.
 *
 * Each payment has a stretch of time. Busy time lies before its CPU sample, and sleep in the gaps
 * between samples, so stretches are as sharp as samples are frequent, however rare the looks.
 */
#ifndef WICK_COLLECT_WALL_ACCOUNT_H
#define WICK_COLLECT_WALL_ACCOUNT_H

#include "base/clock.h"
#include "collect/process.h"

/* Stalls tend to come again. */
#define UNSTEADY_AFTER_STALL_NS (60 * NS_PER_SECOND)

typedef VEC(struct frame) frame_vec;

/* A stack, and the labels that the thread had there. It owns both. */
struct wall_stack {
    frame_vec frames;
    struct label_set *labels; /* Or NULL. */
};

struct wall_cpu_sample {
    pid_t inner_tid;
    uint32_t thread_name;
    int64_t ns, time_ns;
    double waiting; /* For `wall_pay_samples`. */
    struct wall_stack stack;
};

/* So much of the sleep that is owed was between these two times. */
struct wall_gap {
    int64_t start_ns, end_ns, asleep_ns;
};

struct wall_account {
    struct process *process;
    pid_t inner_tid;
    uint32_t thread_name;
    int64_t running_ns, runnable_ns, asleep_ns; /* Owed. */
    int64_t paid_ns;
    int64_t look_weight;   /* The sampler's, when the thread last ran. */
    int64_t busy_until_ns; /* The end of the last busy stretch that was paid. */
    int64_t ran_ns;        /* When it was last found to have run: where time with no place ends. */
    VEC(struct wall_gap) gaps; /* Oldest first. */
    bool has_unseen_stall; /* Among the samples: one that looks at the full rate would have seen. */

    VEC(struct wall_cpu_sample) samples; /* Not yet paid to. */
    struct wall_stack running_stack;     /* The last that was paid to. */
    struct wall_stack sleeping_stack;    /* The last seen. */
    const char *sleeping_state;
    const char *sleeping_call; /* Or NULL. */
};

/* Whether a gap between CPU samples is long enough for a look at the full rate to fall in it. */
bool wall_is_stall(const struct wall_account *account, int64_t gap_ns);

/* Owes sleep from between two times, in which it has had the samples that are not yet paid to. */
void wall_owe_sleep(struct wall_account *account, int64_t ns, int64_t start_ns, int64_t end_ns);

/* Pays all the running and runnable time to the CPU samples, if there are any. */
void wall_pay_samples(struct wall_account *account);

/* Pays up to `ns` of the time asleep to the last sleeping stack, or to none. The oldest goes first.
 */
void wall_pay_sleep(struct wall_account *account, int64_t ns);
void wall_pay_unseen_sleep(struct wall_account *account, int64_t ns);

/* Pays everything, under a frame that says so where there is no stack. */
void wall_pay_all(struct wall_account *account);

void wall_stack_free(struct wall_stack *stack);
void wall_account_free(struct wall_account *account);

/* Both give a sample with its stack and names, and no values or tags. */
struct sample wall_running_sample(const struct wall_account *account, struct frame *stand_in);
struct sample wall_sleeping_sample(const struct wall_account *account, struct frame *stand_in);

#endif
