/* idle.h: slows a thread's timer while no capture wants its samples. All async-signal-safe.
 *
 * The agent cannot signal the host without interrupting its sleepers, so it writes its wish into
 * the arena (`struct arena_demand`), where a thread reads it whenever its timer fires. A busy
 * thread then dozes: its timer fires ten times a second, and more often as an announced window
 * comes near. A light thread's timer is that rare already, and is left as it is.
 *
 * The first thread to find that samples are wanted again wakes the others. The CPU time that the
 * process has used since the wish changed is a debt, which goes to a dozer's next sample. So no
 * window is short of time, however late it is noticed. */
#ifndef WICK_PROBE_CPU_IDLE_H
#define WICK_PROBE_CPU_IDLE_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

struct cpu_clock;

struct idle_state {
    _Atomic bool is_dozing;
    _Atomic bool has_dozed; /* Since its last sample, so its periods are not all counted. */
    int64_t gauged_ns, gauged_cpu_ns; /* When its load was last measured. */
    int64_t load;                     /* In 1,024ths of a core. */
};

/* For the calling thread, whose timer has fired after `periods`. Returns how many periods its
 * sample stands for, which is 0 while none is wanted. */
uint32_t idle_review(struct cpu_clock *clock, uint32_t periods);

/* Whether the thread's samples account for its time, so that what they miss is overdue. */
bool idle_is_counted(const struct cpu_clock *clock);

/* For a thread that is ending, and is not counted. Returns the periods that it is owed. */
uint32_t idle_settle(struct cpu_clock *clock);

/* Both return at once unless the clock is dozing. The first is for one whose timer is deleted. */
void idle_stop(struct cpu_clock *clock);
void idle_wake(struct cpu_clock *clock, uint64_t *random);

#endif
