/* live.h: asks the agents that are running (protocol/request.h).
 *
 * It is fit for use inside any program, also the profiled one: it has no global state, touches no
 * signal, and keeps no descriptor. It talks only to a socket that the kernel says is held by the
 * agent named, under root, the caller's user or that of the process meant. */
#ifndef WICK_INPUT_LIVE_H
#define WICK_INPUT_LIVE_H

#include "base/file.h"
#include "protocol/request.h"

enum live_wish {
    LIVE_GO_ON,
    LIVE_END_NOW, /* Ends a capture early, and keeps what it has. */
    LIVE_CANCEL,  /* The call fails at once, with WICK_ERR_SYSTEM. */
};

struct live_request;

/* Zero means no callback. */ struct live_wait {
    /* Called at least every 50 ms while the call waits, and after a signal's handler has run. */
    enum live_wish (*poll)(void *context);
    /* Called once, if the agent has begun something that takes time. */
    void (*started)(void *context, int64_t duration_ns);
    void *context;
    /* Starts an agent for a process that has none. It lasts until `link` is closed. */
    int (*start_agent)(const struct live_request *request, struct control_name *name, int *link,
                       struct wick_error *err);
};

struct live_request {
    pid_t pid; /* A profiled process; or its `wick run` or agent, which stand for the tree. */
    enum request_command command;
    uint32_t flags;      /* CONTROL_ values. */
    int64_t duration_ns; /* 0 for the default. */
    char kind[256];
};

/* Appends the answer, which the caller frees either way. `wait` may be NULL. Fails with
 * WICK_ERR_NOT_RUNNING if the process is not profiled. */
int live_ask(const struct live_request *request, const struct live_wait *wait, byte_vec *answer,
             struct wick_error *err);

/* Gets an agent's status as JSON, or else why it gave none. */
typedef void live_visitor(void *context, pid_t agent, const byte_vec *status,
                          const struct wick_error *failure);

/* Visits each agent that the caller may control, in order of pid, and counts the others. */
int live_list(live_visitor *visit, void *context, size_t *n_foreign, struct wick_error *err);

/* These read what users type. */

bool live_parse_pid(const char *text, pid_t *pid);

/* As `duration_parse`, but above zero and within the agent's limit. */
bool live_parse_duration(const char *text, int64_t *duration_ns);

int live_set_kind(struct live_request *request, const char *kind, struct wick_error *err);

/* Whether a source starts with "pid:", and is not a file's name. */
bool live_is_source(const char *name);

/* Reads "pid:1234", with any of "?kind=heap&seconds=2&tree=1", as a capture. "for=500ms" is another
 * way to give the duration, and "pid:self" is the caller. "totals=1" asks for the sums since
 * the process began. `kind` is the default. */
int live_parse_source(const char *name, const char *kind, struct live_request *request,
                      struct wick_error *err);

#endif
