/* status.h: what the agent says of itself. It holds no secret, and none of the arguments.
 */
#ifndef WICK_AGENT_CONTROL_STATUS_H
#define WICK_AGENT_CONTROL_STATUS_H

#include "agent/parts.h"

#include <wick/steer.h>

struct wick_agent_status control_status_numbers(const struct parts *parts);

/* JSON to free, with the keys that docs/control.md lists. NULL if memory ran out. */
char *control_status_json(const struct parts *parts);

#endif
