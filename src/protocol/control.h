/* control.h: what commands outside a tree ask of its agent.
 *
 * The socket is a SOCK_SEQPACKET one in the abstract namespace. A client sends one request, and
 * gets a CONTROL_DONE reply, with any answer as a parcel (protocol/attachment.h). If that will take
 * time, a CONTROL_STARTED reply comes first. Shutting down the sending side then ends a capture
 * early, and closing abandons it.
 *
 * It grows by new commands, flags, and fields at the end of a struct, for which zero means what
 * happened before. An agent refuses only what it does not know and is asked to use. */
#ifndef WICK_PROTOCOL_CONTROL_H
#define WICK_PROTOCOL_CONTROL_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <wick/error.h>

#define CONTROL_NAME_PREFIX "wick-control-"
#define CONTROL_DEFAULT_CAPTURE_NS INT64_C(5000000000)
#define CONTROL_MAX_DURATION_NS INT64_C(86400000000000)

/* The version changes only if the meaning of a field does. */
enum { CONTROL_MAGIC = 0x6b636977, CONTROL_VERSION = 1, CONTROL_MAX_REQUEST_BYTES = 4096 };

struct control_name {
    pid_t agent;
    uint64_t tree;  /* The number in the name of its arenas (`settings_name_arena`). */
    uint64_t nonce; /* So that nobody can take the name first. */
};

/* Fills in the socket's address and returns its length. */
socklen_t control_address(const struct control_name *name, struct sockaddr_un *address);

/* Reads a name from its prefix on. Only the form that `control_address` gives is taken. */
bool control_parse_name(const char *text, struct control_name *name);

enum control_command {
    CONTROL_STATUS = 1, /* The answer to each of the first four is the status, as JSON. */
    CONTROL_ENABLE = 2,
    CONTROL_DISABLE = 3,
    CONTROL_TRIGGER = 4,
    CONTROL_CAPTURE = 5, /* The answer is pprof. */
    CONTROL_TOTALS = 6,  /* A capture, at once, of all that living processes have added up. */
    CONTROL_LAST_COMMAND = CONTROL_TOTALS
};

enum control_flag {
    CONTROL_WHOLE_TREE = 1, /* For a capture. */
    CONTROL_WAIT = 2,       /* For a trigger: its files are written when the connection closes. */
    CONTROL_ALL_FLAGS = 3
};

struct control_request {
    uint32_t magic, version;
    uint32_t command, flags;
    int64_t pid;         /* A process that the agent must be profiling, or 0 for its tree. */
    int64_t duration_ns; /* 0 for the default. */
    char kind[256];
};

enum control_stage { CONTROL_STARTED = 1, CONTROL_DONE = 2 };

struct control_reply {
    uint32_t magic, stage;
    int64_t duration_ns; /* With CONTROL_STARTED: how long it will take. */
    /* WICK_ERR_NOT_RUNNING means that the agent does not profile the process. */
    struct wick_error outcome;
};

/* Both are pure, take any bytes, and give only values that are in range. */
int control_decode_request(const void *bytes, size_t size, struct control_request *request,
                           struct wick_error *err);
bool control_decode_reply(const void *bytes, size_t size, struct control_reply *reply);

#endif
