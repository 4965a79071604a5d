/* socket.h: lets the agent's owner, and root, steer it and take profiles from outside. */
#ifndef WICK_AGENT_CONTROL_SOCKET_H
#define WICK_AGENT_CONTROL_SOCKET_H

#include "agent/parts.h"

#include <wick/error.h>

int control_start(const struct parts *parts, struct wick_error *err);

/* What `control_start` was given, for the same requests from the library. */
const struct parts *control_parts(void);

/* Answers the requests that are waiting, with what there is, as the agent ends. */
void control_finish(void);

#endif
