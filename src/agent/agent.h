/* agent.h: the process that collects a tree's samples and writes its profiles.
 *
 * It has a session of its own and is nobody's child, so signals for the command's process group
 * miss it, and it can outlast whoever started it. It ends when the tree does, or on SIGTERM.
 * Until then it holds a shared flock on its directory, by which scripts can wait for it.
 *
 * With a `target` in its plan it attaches to that process, and ends when its link does too.
 *
 * Where a probe asked for it (`starter_pid` in the settings), that process is the command. Its link
 * ends after AGENT_STARTED, and its REQUEST_STOP has the profiles written. */
#ifndef WICK_AGENT_AGENT_H
#define WICK_AGENT_AGENT_H

#include "agent/plan.h"
#include "agent/standby.h"
#include "store/directory.h"

/* The starter's one message: the command has ended. Closing the link without it means the same. */
struct agent_request {
    int64_t kernel_cpu_ns;  /* Of the command and the children that were waited for. */
    bool wants_profile_now; /* Even if other processes remain. */
};

enum agent_news {
    AGENT_STARTED,   /* `number` is its pid. */
    AGENT_WRITING,   /* Any number of WROTE and FAILED follow, and then the link closes. */
    AGENT_WROTE,     /* `number` is the kind's place in the table, and `text` the path. */
    AGENT_FAILED,    /* `text` is the reason. */
    AGENT_HELD,      /* The same, but the agent keeps the file and tries again. */
    AGENT_SAW_DEATH, /* A process was killed or crashed while it held some heap. */
    AGENT_CONTINUES, /* `number` processes remain. The link closes. */
    AGENT_LOGGED,    /* At any time. `text` is a line of the log. */
    AGENT_FINISHING, /* Only uploads remain. `number` counts the windows, or is -1 if undivided. */
};

struct agent_report {
    enum agent_news news;
    int64_t number;
    char text[PATH_MAX];
};

/* How long an agent keeps trying to write its last files. */
enum { AGENT_RETRY_MINUTES = 5 };

/* Starts an agent on an open standby. The first puts its pid into the plan's settings. `link` gets
 * a SOCK_SEQPACKET socket for the structs above. */
int agent_start(struct plan *plan, struct directory *directory, struct standby *standby, int *link,
                pid_t *pid, struct wick_error *err);

#endif
