/* control.h: the agent's sockets for requests (protocol/request.h), and who gets a place on them.
 */
#ifndef WICK_AGENT_CONTROL_CONTROL_H
#define WICK_AGENT_CONTROL_CONTROL_H

#include "agent/parts.h"

/* Is told of a REQUEST_STOP, once the process has been detached. It must pass `connection` to
 * `session_send_outcome`, now or later, and close it. */
typedef void stop_listener(pid_t pid, int connection, void *context);

int control_start(const struct parts *parts, stop_listener *on_stop, void *context,
                  struct wick_error *err);

/* Ends the requests that are waiting, with what there is, as the agent ends. Their answers are sent
 * once the naming worker has finished. */
void control_finish(void);

#endif
