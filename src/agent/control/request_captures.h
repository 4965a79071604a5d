/* request_captures.h: the captures that programs open (wick/capture.h). */
#ifndef WICK_AGENT_CONTROL_REQUEST_CAPTURES_H
#define WICK_AGENT_CONTROL_REQUEST_CAPTURES_H

#include "agent/control/requests.h"
#include "collect/kinds/kind.h"

/* The handlers of the REQUEST_CAPTURE_ types. Each needs the request's client. */
int request_captures_open(struct request *request, struct wick_error *err);
int request_captures_pause(struct request *request, struct wick_error *err);
int request_captures_resume(struct request *request, struct wick_error *err);
int request_captures_reset(struct request *request, struct wick_error *err);
int request_captures_take(struct request *request, struct wick_error *err);
int request_captures_close(struct request *request, struct wick_error *err);

void request_captures_close_all(struct client *client);

/* Fails unless the kind can be captured. `is_custom` says that a program has declared the name. */
int request_captures_find_kind(const struct collector *collector, const char *name, bool is_custom,
                               const struct kind **kind, struct wick_error *err);

#endif
