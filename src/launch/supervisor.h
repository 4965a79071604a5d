/* supervisor.h: runs a command under an agent, and stands in for it towards the shell: signals,
 * stops and the exit status pass through as if the command had been started directly. */
#ifndef WICK_LAUNCH_SUPERVISOR_H
#define WICK_LAUNCH_SUPERVISOR_H

#include "agent/agent.h"
#include "launch/deadline.h"
#include "launch/group_signals.h"

#include <signal.h>

/* As shells have them. */
enum { EXIT_CANNOT_RUN = 126, EXIT_NO_SUCH_COMMAND = 127 };

/* An agent that is killed more often than this in a minute is not replaced. */
enum { SUPERVISOR_MAX_RESTARTS = 5 };

struct supervisor {
    struct plan *plan;
    struct directory *directory;
    struct standby standby;
    int agent;                                     /* The link. */
    int64_t restarted_ns[SUPERVISOR_MAX_RESTARTS]; /* The latest, on the monotonic clock. */
    pid_t agent_pid;
    struct observer observer;
    struct deadline deadline;
    int signals;
    pid_t command;
    bool exec_failed;
    bool leads_terminal_job;
    int status;         /* From wait. */
    struct usage usage; /* Of the command and the children that were waited for. */
};

/* Call before opening anything, so that no descriptor of ours becomes a closed standard stream. */
void supervisor_reserve_streams(void);

/* Finds the file that would be run. Fails with WICK_ERR_NOT_FOUND or WICK_ERR_ARGUMENT. */
int supervisor_find_command(const char *name, char path[PATH_MAX], struct wick_error *err);

/* Starts the agent and the command. From here on, every signal is blocked. */
int supervisor_start(struct supervisor *supervisor, struct plan *plan, struct directory *directory,
                     char *const *command, struct wick_error *err);

/* Returns when the command has ended, having told the agent. Meanwhile `show` gets the lines of its
 * log, and an agent that is killed is replaced. */
void supervisor_wait(struct supervisor *supervisor, void (*show)(const char *line));

/* The same two for a plan with a target. The second returns when the agent is finishing, which a
 * signal asks for. */
int supervisor_attach(struct supervisor *supervisor, struct plan *plan, struct directory *directory,
                      struct wick_error *err);
void supervisor_wait_attached(struct supervisor *supervisor, void (*show)(const char *line));

enum report_result { REPORT_RECEIVED, REPORT_END, REPORT_LATE, REPORT_INTERRUPTED, REPORT_STOPPED };

/* Waits for the agent's next report, for `timeout_ms` or, if that is negative, until the user
 * interrupts. It does not wait for an agent that has been stopped. */
enum report_result supervisor_next_report(const struct supervisor *supervisor, int timeout_ms,
                                          struct agent_report *report);

/* Dies of the command's signal if it had one; otherwise returns its exit status. */
int supervisor_finish(const struct supervisor *supervisor);

#endif
