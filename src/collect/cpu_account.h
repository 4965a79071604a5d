/* cpu_account.h: holds a process's CPU samples, from any source, against its CPU clock.
 *
 * No sample stands for the time of a thread without a timer, of glibc's own threads or of a raw
 * clone. What chance cannot explain goes under [lost]. */
#ifndef WICK_COLLECT_CPU_ACCOUNT_H
#define WICK_COLLECT_CPU_ACCOUNT_H

#include "collect/process.h"

/* Sets the values of a CPU sample, and gives it to the collector's sink. */
void cpu_account_add(struct process *process, struct sample *sample, int64_t periods);

/* The same for time that has no stack and no thread. */
void cpu_account_add_lost(struct process *process, int64_t periods);

/* Starts comparing from this reading of its CPU clock. With -1, it is not being sampled. */
void cpu_account_restart(struct process *process, int64_t cpu_ns);

/* Adds, as [lost], all that no sample stands for so far, as sampling begins late. */
void cpu_account_catch_up(struct process *process);

/* Has a new program go on from the one that it replaces. */
void cpu_account_hand_over(struct process *old, struct process *process);

/* Adds what is missing up to this reading, which must be from before the last drain. */
void cpu_account_settle(struct process *process, int64_t cpu_ns);

#endif
