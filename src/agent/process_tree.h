/* process_tree.h: which processes are alive. It takes the probes' messages, and notices each exit.
 */
#ifndef WICK_AGENT_PROCESS_TREE_H
#define WICK_AGENT_PROCESS_TREE_H

#include "agent/standby.h"
#include "base/loop.h"
#include "collect/process.h"

struct members {
    struct member **items;
    size_t count, capacity;
};

struct process_tree {
    const struct loop *loop;
    struct collector *collector;
    struct watch listener;
    struct standby *standby; /* May be NULL. */
    /* All may be NULL. The first is for a death that the collector has noted. The second comes
     * whenever a process ends, stops or calls exec. The process is still there for both. */
    void (*on_death)(pid_t pid, void *context);
    void (*on_detach)(pid_t pid, void *context);
    /* Is told that a process, or a child of it, is about to run without the probe. */
    void (*on_unprobed)(pid_t pid, enum executable_kind kind, void *context);
    void *context;
    struct watch rings;                   /* Of perf events. */
    VEC(struct connection *) connections; /* Accepted, and silent so far. Oldest first. */
    size_t spare_descriptors;             /* For pidfds. */
    struct members members;
    struct members stopped; /* Alive, but no members until they say hello again. */
};

/* Takes over `listener`, from `message_listen`. Set the callbacks afterwards. */
bool process_tree_open(struct process_tree *tree, const struct loop *loop,
                       struct collector *collector, int listener);

/* Takes in the processes that a killed agent had, from its standby. */
void process_tree_take_over(struct process_tree *tree);

/* Takes the messages that are waiting. */
void process_tree_read_messages(struct process_tree *tree);

/* Returns NULL unless the process is attached. */
struct process *process_tree_find(const struct process_tree *tree, pid_t pid);

/* Takes over a process that is to be sampled from outside, in place of any with its pid. Returns
 * false if it had to be freed. */
bool process_tree_adopt(struct process_tree *tree, struct process *process);

bool process_tree_has_stopped(const struct process_tree *tree, pid_t pid);

/* Detaches a process as if it had exited. */
void process_tree_stop(struct process_tree *tree, pid_t pid);

/* Notices the exits of processes that have no pidfd. */
void process_tree_poll(struct process_tree *tree);

/* Whether no process is left. Before saying so, it looks for any that have yet to say hello. */
bool process_tree_has_ended(struct process_tree *tree);

/* Reads the last of every arena. */
void process_tree_close(struct process_tree *tree);

#endif
