/* request.h: what a probe asks of the agent when the program itself waits for the answer. */
#ifndef WICK_ARENA_REQUEST_H
#define WICK_ARENA_REQUEST_H

enum request_type {
    /* The process has stopped recording. The answer comes once its profiles are written. */
    REQUEST_STOP = 1,
    /* Payload: the totals of a separate span profile. The answer is pprof. */
    REQUEST_SPAN_PROFILE = 2,
};

#endif
