/* group_signals.h: a tiny process in `wick run`'s process group, which sees what that cannot.
 *
 * A signal does not say whether it was sent to one process or to its group. If the observer got it
 * too, so did the command, and passing it on would deliver it twice. And while `wick run` is
 * stopped along with the command, the observer wakes it if the command alone is continued or
 * killed.
 */
#ifndef WICK_LAUNCH_GROUP_SIGNALS_H
#define WICK_LAUNCH_GROUP_SIGNALS_H

#include <stdbool.h>
#include <sys/signalfd.h>
#include <sys/types.h>

struct observer {
    int link; /* -1 if there is no observer. Closing it ends the observer. */
    pid_t pid;
};

/* Its name and command line are such that pkill matches it just when it matches the command. */
struct observer observer_start(char *const *command);

/* Call once for each signal received. Without a observer, only the terminal's count as such. */
bool observer_saw_group_signal(const struct observer *observer,
                               const struct signalfd_siginfo *info);

/* Sends the caller SIGCONT whenever `command` is not stopped, until called again with 0. */
void observer_watch_stopped(const struct observer *observer, pid_t command);

#endif
