/* agent.h: talks to the Instana host agent at the destination's address, and to no other.
 */
#ifndef WICK_UPLOAD_INSTANA_AGENT_H
#define WICK_UPLOAD_INSTANA_AGENT_H

#include "upload/exporter.h"

enum {
    INSTANA_MAX_BODY = 5 * 1024 * 1024,
    INSTANA_MAX_PROFILE = INSTANA_MAX_BODY - 64, /* Leaves room for the array and the pid. */
};

struct instana_agent {
    const struct destination *destination;
    pid_t announced; /* The process, by the pid that it has here. */
    long long pid;   /* As the host agent knows the process. 0 until it is announced. */
    int n_failed_checks;
    bool is_ready;
};

/* The state of these is a `struct instana_agent`. */
int instana_agent_open(const struct destination *destination, void *state, struct wick_error *err);

/* Shakes hands if need be, and posts `profile`: a JSON object with every key but `pid`. */
struct verdict instana_agent_send(void *state, struct http_client *client, const byte_vec *profile);

#endif
