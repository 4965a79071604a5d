/* request.h: what a probe asks of the agent when the program itself waits for the answer.
 *
 * A request is a MESSAGE_REQUEST whose connection stays open. Its payload is the message's text or,
 * if that is too short, a parcel (protocol/attachment.h). The agent sends one `struct
 * request_reply` and closes. An answer, if there is one, comes with it as a parcel. */
#ifndef WICK_PROTOCOL_REQUEST_H
#define WICK_PROTOCOL_REQUEST_H

#include <stdint.h>
#include <wick/error.h>

enum request_type {
    /* The process has stopped recording. The answer comes once its profiles are written. */
    REQUEST_STOP = 1,
    /* Payload: the totals of a separate span profile. The answer is pprof. */
    REQUEST_SPAN_PROFILE = 2,
    /* Payload of each: a `struct request_capture`. The answer to a take is pprof. */
    REQUEST_CAPTURE_OPEN = 3,
    REQUEST_CAPTURE_PAUSE = 4,
    REQUEST_CAPTURE_RESUME = 5,
    REQUEST_CAPTURE_RESET = 6,
    REQUEST_CAPTURE_TAKE = 7,
    REQUEST_CAPTURE_CLOSE = 8,
    REQUEST_ENABLE = 9,
    REQUEST_DISABLE = 10,
    REQUEST_TRIGGER = 11, /* Payload: a `struct request_trigger`. */
    REQUEST_STATUS = 12,  /* The answer is a `struct wick_agent_status`. */
};

enum { REQUEST_MAX_CAPTURES = 64, REQUEST_KIND_BYTES = 256 };

struct request_capture {
    /* Chosen by the probe. Its remainder by REQUEST_MAX_CAPTURES is a slot, and opening a capture
     * closes any other in that slot, so one whose close was lost does not stay for ever. */
    uint64_t id;
    uint64_t flags;     /* To open: WICK_CAPTURE_ values. */
    uint64_t is_custom; /* To open: the process has declared a custom profile of this name. */
    char kind[REQUEST_KIND_BYTES]; /* To open. */
};

struct request_trigger {
    int64_t duration_ns;
    char reason[256];
};

struct request_reply {
    struct wick_error outcome;
};

#endif
