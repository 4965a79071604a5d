/* process_tree.h: which processes are alive. It takes the probes' messages, and notices each exit.
 */
#ifndef WICK_AGENT_PROCESS_TREE_H
#define WICK_AGENT_PROCESS_TREE_H

#include "base/loop.h"
#include "collect/collector.h"

/* An attached process, and what it holds in the agent until it ends, stops or calls exec. */
struct client {
    struct process *process;
    struct client_capture *captures; /* For request_captures.c. */
};

struct members {
    struct member **items;
    size_t count, capacity;
};

struct tree {
    const struct loop *loop;
    struct collector *collector;
    struct watch listener;
    /* Called for a death that the collector has noted, while the process is still attached. */
    void (*on_death)(pid_t pid, void *context);
    /* Called for a REQUEST_STOP, once the process has been detached. It must pass `connection` to
     * `requests_answer`, now or later. */
    void (*on_stop)(pid_t pid, int connection, void *context);
    void *context;
    VEC(struct connection *) connections; /* Accepted, and silent so far. Oldest first. */
    struct members members;
    struct members stopped; /* Alive, but no members until they say hello again. */
};

/* Takes over `listener`, from `message_listen`. Set `on_death` afterwards. */
bool tree_open(struct tree *tree, const struct loop *loop, struct collector *collector,
               int listener);

/* Returns NULL unless the process is attached. */
struct client *tree_find_client(const struct tree *tree, pid_t pid);

/* Detaches a process as if it had exited. */
void tree_stop_member(struct tree *tree, pid_t pid);

/* Notices the exits of processes that have no pidfd, and frees what requests have left open. */
void tree_poll(struct tree *tree);

/* Whether no process is left. Before saying so, it looks for any that have yet to say hello. */
bool tree_has_ended(struct tree *tree);

/* Reads the last of every arena. */
void tree_close(struct tree *tree);

#endif
