/* request_steer.h: the requests of wick/steer.h. */
#ifndef WICK_AGENT_CONTROL_REQUEST_STEER_H
#define WICK_AGENT_CONTROL_REQUEST_STEER_H

#include "agent/control/requests.h"

int request_steer_enable(struct request *request, struct wick_error *err);
int request_steer_disable(struct request *request, struct wick_error *err);
int request_steer_trigger(struct request *request, struct wick_error *err);
int request_steer_status(struct request *request, struct wick_error *err);

#endif
