#include "agent/tree.h"

#include "agent/death.h"
#include "agent/stragglers.h"

#include <errno.h>
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Any local user can connect and say nothing. Past this many, the oldest is dropped. */
enum { MAX_SILENT_CONNECTIONS = 256, MAX_ACCEPTS_AT_ONCE = 512 };

struct connection {
    struct watch watch;
};

struct member {
    struct tree *tree;
    pid_t pid;
    struct watch exit;       /* Its pidfd, if one could be had. */
    struct process *process; /* NULL before its hello. */
};

static void remove_member(void *context)
{
    struct member *const member = context;
    struct tree *const tree = member->tree;
    const int signal_number = member->process && collector_has_memory_of(member->process)
                                  ? death_violent_signal(member->pid, member->exit.fd)
                                  : 0;
    if (signal_number != 0 && collector_note_death(tree->collector, member->process, signal_number))
        tree->on_death(member->pid, tree->context);
    if (member->process)
        collector_detach(tree->collector, member->process, PROCESS_EXITED);
    vec_for_each (slot, &tree->members)
        if (*slot == member)
            *slot = tree->members.items[--tree->members.count];
    loop_remove(tree->loop, &member->exit);
    free(member);
}

static struct member *find_member(const struct tree *tree, pid_t pid)
{
    for (size_t i = tree->members.count; i-- > 0;)
        if (tree->members.items[i]->pid == pid)
            return tree->members.items[i];
    return NULL;
}

static struct member *add_member(struct tree *tree, pid_t pid)
{
    struct member *member = find_member(tree, pid);
    if (member)
        return member;
    member = malloc(sizeof *member);
    if (!member || !vec_push(&tree->members, member)) {
        free(member);
        return NULL;
    }
    *member =
        (struct member){.tree = tree,
                        .pid = pid,
                        .exit = {(int)syscall(SYS_pidfd_open, pid, 0), remove_member, member}};
    loop_add(tree->loop, &member->exit);
    return member;
}

static void remove_if_gone_unwatched(struct member *member)
{
    if (member->exit.fd < 0 && kill(member->pid, 0) != 0 && errno == ESRCH)
        remove_member(member);
}

static void take_hello(struct tree *tree, const struct message *hello)
{
    struct member *const member = add_member(tree, hello->pid);
    if (!member) {
        tree->collector->refused_arenas++;
        return;
    }
    if (member->process)
        collector_detach(tree->collector, member->process, PROCESS_CALLED_EXEC);
    member->process = collector_attach(tree->collector, hello);
    remove_if_gone_unwatched(member);
}

static void take_message(struct tree *tree, const struct message *message)
{
    if (message->header.type == MESSAGE_HELLO) {
        take_hello(tree, message);
    } else if (message->header.type == MESSAGE_FILE) {
        const struct member *member = find_member(tree, message->pid);
        collector_take_file(tree->collector, member ? member->process : NULL, message->fds[0]);
    } else if (message->header.type == MESSAGE_UNPROBED) {
        collector_note_unprobed(tree->collector, message->header.detail, message->text);
    }
}

/* Returns whether the connection has had its say. */
static bool read_connection(struct tree *tree, int fd)
{
    struct message message;
    const enum message_result result =
        message_receive(fd, tree->collector->settings.token, &message);
    if (result == MESSAGE_RECEIVED) {
        take_message(tree, &message);
        message_close_fds(&message);
    }
    return result != MESSAGE_NOT_YET;
}

static void read_silent_connections(void *context)
{
    struct tree *const tree = context;
    size_t kept = 0;
    for (size_t i = 0; i < tree->connections.count; i++) {
        struct connection *const connection = tree->connections.items[i];
        if (read_connection(tree, connection->watch.fd) ||
            tree->connections.count - i > MAX_SILENT_CONNECTIONS) {
            loop_remove(tree->loop, &connection->watch);
            free(connection);
        } else {
            tree->connections.items[kept++] = connection;
        }
    }
    tree->connections.count = kept;
}

static void keep_silent_connection(struct tree *tree, int fd)
{
    struct connection *const connection = malloc(sizeof *connection);
    if (!connection || !vec_reserve(&tree->connections, 1)) {
        free(connection);
        close(fd);
        return;
    }
    connection->watch = (struct watch){fd, read_silent_connections, tree};
    if (loop_add(tree->loop, &connection->watch))
        tree->connections.items[tree->connections.count++] = connection;
    else
        free(connection);
}

static void accept_connections(void *context)
{
    struct tree *const tree = context;
    for (int i = 0; i < MAX_ACCEPTS_AT_ONCE; i++) {
        const int fd = accept4(tree->listener.fd, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
        if (fd < 0) {
            if (errno != EAGAIN) /* Out of descriptors: do not spin. */
                usleep(1000);
            return;
        }
        /* First, so that the hello of a fork is never taken after that of its exec. */
        read_silent_connections(tree);
        if (read_connection(tree, fd))
            close(fd);
        else
            keep_silent_connection(tree, fd);
    }
}

bool tree_open(struct tree *tree, const struct loop *loop, struct collector *collector,
               int listener)
{
    *tree = (struct tree){
        .loop = loop, .collector = collector, .listener = {listener, accept_connections, tree}};
    return loop_add(loop, &tree->listener);
}

void tree_poll(struct tree *tree)
{
    for (size_t i = tree->members.count; i-- > 0;)
        remove_if_gone_unwatched(tree->members.items[i]);
}

static void add_straggler(pid_t pid, void *tree)
{
    add_member(tree, pid);
}

bool tree_has_ended(struct tree *tree)
{
    if (tree->members.count == 0) {
        stragglers_find(&tree->collector->settings, add_straggler, tree);
        accept_connections(tree);
        read_silent_connections(tree);
    }
    return tree->members.count == 0;
}

void tree_close(struct tree *tree)
{
    accept_connections(tree);
    read_silent_connections(tree);
    loop_remove(tree->loop, &tree->listener);
    vec_for_each (connection, &tree->connections) {
        loop_remove(tree->loop, &(*connection)->watch);
        free(*connection);
    }
    vec_free(&tree->connections);
    for (size_t i = tree->members.count; i-- > 0;)
        remove_member(tree->members.items[i]);
    vec_free(&tree->members);
}
