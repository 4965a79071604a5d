/* push_drain.h: `wick push --drain`. */
#ifndef WICK_CLI_UPLOAD_PUSH_DRAIN_H
#define WICK_CLI_UPLOAD_PUSH_DRAIN_H

#include "upload/delivery.h"

/* Sends what agents have left for the plan's destinations, by `service`, or by any if that is NULL.
 * Returns the exit status. */
int push_drain(const struct delivery_plan *plan, const char *service);

#endif
