/* session.h: one request, from its first byte to its answer. */
#ifndef WICK_AGENT_CONTROL_SESSION_H
#define WICK_AGENT_CONTROL_SESSION_H

#include "agent/answer.h"
#include "protocol/request.h"

struct session_host {
    const struct parts *parts;
    void (*on_stop)(pid_t pid, int connection, void *context);
    void *context;
};

enum session_state {
    SESSION_OVER, /* It holds nothing. */
    SESSION_SILENT,
    SESSION_CAPTURING,
    SESSION_NAMING, /* It is out of the loop, and must stay where it is. */
    SESSION_AWAITING_TRIGGER,
    SESSION_AWAITING_FILES, /* Of the window that it has ended, unless they take long. */
};

struct session {
    const struct session_host *host;
    struct watch watch;
    enum session_state state;
    pid_t program; /* The client, if it came through the socket for the tree; or 0. */
    bool is_owner; /* It is the agent's user, or root. */
    struct request request;
    int64_t due_ns; /* When its silence or its capture ends, on the monotonic clock. */
    pid_t pid;      /* Whose exit ends the capture, or 0. */
    struct capture *capture;
    int64_t sampled_cpu_ns; /* The collector's, as that began. */
    struct answer answer;
    uint64_t n_triggers, n_failed_files; /* As its trigger began. */
};

/* Call when the connection may be readable. */
void session_read(struct session *session);

/* Ends the session if what it waits for has come. Returns when to call again. */
int64_t session_poll(struct session *session, int64_t now_ns);

/* Answers with what there is, as the agent ends. */
void session_finish(struct session *session);

void session_fail(struct session *session, const struct wick_error *failure);

/* Replies with the failure, or with success for NULL. It never waits, and the connection stays
 * open. */
void session_send_outcome(int connection, const struct wick_error *failure);

#endif
