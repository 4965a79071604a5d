/* existing.h: threads that ran before the probe followed any, as when it comes by dlopen.
 * Each is summoned (cpu/timer.h), and is followed from the handler once it next uses the CPU. */
#ifndef WICK_PROBE_THREAD_EXISTING_H
#define WICK_PROBE_THREAD_EXISTING_H

/* Says that there may be some. */
void existing_threads_expect(void);

/* Needs the lock of client/start_stop.c. */
void existing_threads_summon(void);

void existing_threads_dismiss(void);

void existing_threads_after_fork(void);

#endif
