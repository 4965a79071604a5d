/* session.h: one request on the control socket, from its first byte to its answer. */
#ifndef WICK_AGENT_CONTROL_SESSION_H
#define WICK_AGENT_CONTROL_SESSION_H

#include "agent/parts.h"
#include "base/loop.h"

#include <sys/types.h>
#include <wick/error.h>

enum session_state { SESSION_SILENT, SESSION_CAPTURING, SESSION_AWAITING_TRIGGER };

/* It is over, and holds nothing, once its watch has no descriptor. */
struct session {
    const struct parts *parts;
    struct watch watch;
    enum session_state state;
    int64_t due_ns; /* When its silence or its capture ends, on the monotonic clock. */
    pid_t pid;      /* Whose exit ends the capture, or 0. */
    struct capture *capture;
    uint64_t n_triggers, n_failed_files; /* As its trigger began. */
};

/* Call when the connection is readable. */
void session_read(struct session *session);

/* Ends the session if what it waits for has come. Returns when to call again. */
int64_t session_poll(struct session *session, int64_t now_ns);

/* Answers with what there is, as the agent ends. */
void session_finish(struct session *session);

void session_fail(struct session *session, const struct wick_error *failure);

/* Never waits. The connection stays open. */
void session_send_failure(int connection, const struct wick_error *failure);

#endif
