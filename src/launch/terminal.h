/* terminal.h: keeps the terminal with the command.
 *
 * A command such as timeout makes itself a group leader. Alone it would have been one already, and
 * kept the terminal; under wick it leaves the foreground group, and needs to be given it. */
#ifndef WICK_LAUNCH_TERMINAL_H
#define WICK_LAUNCH_TERMINAL_H

#include <stdbool.h>
#include <sys/types.h>

/* Whether we lead a terminal's job, with no pipeline whose other commands may need the terminal.
 * Ask while the standard streams are open. */
bool terminal_job_is_ours(void);

/* Whether we lead our group, and the command has left it for its own in the same session. */
bool terminal_command_took_lead(pid_t command);

/* If the command took the lead and we are in the foreground, puts it there and continues it. */
bool terminal_hand_over(pid_t command);

/* Undoes that, once the command has ended. SIGTTOU must be blocked for both. */
void terminal_take_back(pid_t command);

#endif
