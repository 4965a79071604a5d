/* request.h: what commands and programs ask of an agent.
 *
 * It has two SOCK_SEQPACKET sockets in the abstract namespace: the control socket, which commands
 * find by its name, and one that the settings name, for the programs of its tree. A client sends
 * one request, and gets a REQUEST_DONE reply, with any answer as an attachment (attachment.h). If
 * that will take time, a REQUEST_STARTED reply comes first. Shutting down the sending side then
 * ends a capture early, and closing abandons it.
 *
 * It grows by new commands, flags, and fields at the end of a struct, for which zero means what
 * happened before. An agent refuses only what it does not know and is asked to use. */
#ifndef WICK_PROTOCOL_REQUEST_H
#define WICK_PROTOCOL_REQUEST_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <wick/error.h>

#define CONTROL_NAME_PREFIX "wick-control-"
#define REQUEST_DEFAULT_CAPTURE_NS INT64_C(5000000000)
#define REQUEST_MAX_DURATION_NS INT64_C(86400000000000)

/* The version changes only if the meaning of a field does. */
enum { REQUEST_MAGIC = 0x6b636977, REQUEST_VERSION = 1, REQUEST_MAX_BYTES = 4096 };

struct control_name {
    pid_t agent;
    uint64_t tree;  /* The number in the name of its arenas (`settings_name_arena`); 0 if it is
                       private. */
    uint64_t nonce; /* So that nobody can take the name first. */
};

/* Fills in the socket's address and returns its length. */
socklen_t control_address(const struct control_name *name, struct sockaddr_un *address);

/* Reads a name from its prefix on. Only the form that `control_address` gives is taken. */
bool control_parse_name(const char *text, struct control_name *name);

enum request_command {
    REQUEST_STATUS = 1, /* The answer to each of the first four is the status: JSON, or for a
                         * program a `struct wick_agent_status`. */
    REQUEST_ENABLE = 2,
    REQUEST_DISABLE = 3,
    REQUEST_TRIGGER = 4,
    REQUEST_CAPTURE = 5, /* The answer is pprof. */
    REQUEST_TOTALS = 6,  /* A capture, at once, of all that living processes have added up. */
    REQUEST_LAST_COMMAND = REQUEST_TOTALS,

    /* The rest are only for a program of the tree, and about itself. Probe and agent are of one
     * version, so these may change. */
    REQUEST_STOP = 1 << 16, /* It has stopped recording. The reply comes once that is written. */
    REQUEST_SPAN_PROFILE,   /* The attachment has the totals of a separate one. The answer is pprof.
                             */
    REQUEST_CAPTURE_OPEN,
    REQUEST_CAPTURE_PAUSE,
    REQUEST_CAPTURE_RESUME,
    REQUEST_CAPTURE_RESET,
    REQUEST_CAPTURE_TAKE, /* The answer is pprof. */
    REQUEST_CAPTURE_CLOSE,
};

enum request_flag {
    REQUEST_WHOLE_TREE = 1, /* For a capture. */
    REQUEST_WAIT = 2,       /* For a trigger: its files are written when the connection closes. */
    REQUEST_ALL_FLAGS = 3,
    REQUEST_CUSTOM = 1 << 16, /* From a program: it has declared a custom profile of this name. */
};

struct request {
    uint32_t magic, version;
    uint32_t command, flags;
    int64_t pid;         /* A process that the agent must be profiling, or 0 for its tree. */
    int64_t duration_ns; /* 0 for the default. */
    char kind[256];      /* Or a trigger's reason. */
    /* Chosen by the program. Its remainder by REQUEST_MAX_CAPTURES is a slot, and opening a capture
     * closes any other in that slot, so one whose close was lost does not stay for ever. */
    uint64_t capture_id;
};

enum { REQUEST_MAX_CAPTURES = 64 };

enum request_stage { REQUEST_STARTED = 1, REQUEST_DONE = 2 };

struct request_reply {
    uint32_t magic, stage;
    int64_t duration_ns; /* With REQUEST_STARTED: how long it will take. */
    /* WICK_ERR_NOT_RUNNING means that the agent does not profile the process. */
    struct wick_error outcome;
};

/* Both are pure, take any bytes, and give only values that are in range. */
int request_decode(const void *bytes, size_t size, bool is_from_tree, struct request *request,
                   struct wick_error *err);
bool request_decode_reply(const void *bytes, size_t size, struct request_reply *reply);

#endif
