/* exit_signal.h: how a process that is not our child has ended. */
#ifndef WICK_PROC_EXIT_SIGNAL_H
#define WICK_PROC_EXIT_SIGNAL_H

#include <sys/types.h>

/* The signal, if it was SIGKILL or a crash, and otherwise 0. Before Linux 6.15 that is known only
 * until the parent has waited for the process. */
int death_violent_signal(pid_t pid, int pidfd);

#endif
