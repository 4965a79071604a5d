#include "agent/process_tree.h"

#include "agent/control/request_captures.h"
#include "agent/unannounced.h"
#include "collect/reclaim.h"
#include "collect/symbol_tables.h"
#include "proc/exit_signal.h"

#include <errno.h>
#include <fcntl.h>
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
    struct watch exit;    /* Its pidfd, if one could be had. */
    struct client client; /* Its process is NULL before its hello. */
};

static void detach_member(struct member *member, enum process_end end)
{
    request_captures_close_all(&member->client);
    if (member->client.process)
        collector_detach(member->tree->collector, member->client.process, end);
    member->client.process = NULL;
}

static void unlist(struct members *members, const struct member *member)
{
    vec_for_each (slot, members)
        if (*slot == member)
            *slot = members->items[--members->count];
}

static void remove_member(void *context)
{
    struct member *const member = context;
    struct tree *const tree = member->tree;
    const struct process *process = member->client.process;
    const int signal_number = process && collector_has_memory_of(process)
                                  ? death_violent_signal(member->pid, member->exit.fd)
                                  : 0;
    if (signal_number != 0 && collector_note_death(tree->collector, process, signal_number))
        tree->on_death(member->pid, tree->context);
    detach_member(member, PROCESS_EXITED);
    unlist(&tree->members, member);
    unlist(&tree->stopped, member);
    loop_remove(tree->loop, &member->exit);
    free(member);
}

static struct member *find_member(const struct members *members, pid_t pid)
{
    for (size_t i = members->count; i-- > 0;)
        if (members->items[i]->pid == pid)
            return members->items[i];
    return NULL;
}

struct client *tree_find_client(const struct tree *tree, pid_t pid)
{
    struct member *const member = find_member(&tree->members, pid);
    return member && member->client.process ? &member->client : NULL;
}

/* It is remembered, because its environment would make it look like a straggler. */
void tree_stop_member(struct tree *tree, pid_t pid)
{
    struct member *const member = find_member(&tree->members, pid);
    if (!member)
        return;
    detach_member(member, PROCESS_EXITED);
    unlist(&tree->members, member);
    if (!vec_push(&tree->stopped, member))
        remove_member(member);
}

static struct member *add_member(struct tree *tree, pid_t pid)
{
    struct member *member = find_member(&tree->members, pid);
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
    struct member *const stopped = find_member(&tree->stopped, hello->pid);
    if (stopped)
        remove_member(stopped);
    struct member *const member = add_member(tree, hello->pid);
    if (!member) {
        tree->collector->refused_arenas++;
        return;
    }
    detach_member(member, PROCESS_CALLED_EXEC);
    member->client.process = collector_attach(tree->collector, hello);
    remove_if_gone_unwatched(member);
}

static void take_message(struct tree *tree, const struct message *message, int connection)
{
    if (message->header.type == MESSAGE_HELLO) {
        take_hello(tree, message);
    } else if (message->header.type == MESSAGE_FILE) {
        const struct client *client = tree_find_client(tree, message->pid);
        collector_take_file(tree->collector, client ? client->process : NULL, message->fds[0]);
    } else if (message->header.type == MESSAGE_UNPROBED) {
        collector_note_unprobed(tree->collector, message->header.detail, message->text);
    } else if (message->header.type == MESSAGE_REQUEST) {
        const int own = fcntl(connection, F_DUPFD_CLOEXEC, 0);
        if (own >= 0)
            requests_serve(tree, message, own);
    }
}

/* Returns whether the connection has had its say. */
static bool read_connection(struct tree *tree, int fd)
{
    struct message message;
    const enum message_result result =
        message_receive(fd, tree->collector->settings.token, &message);
    if (result == MESSAGE_RECEIVED) {
        take_message(tree, &message, fd);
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
    return loop_add(loop, &tree->listener) && message_adopt_listener(listener);
}

void tree_poll(struct tree *tree)
{
    reclaim_if_due(tree->collector);
    symbol_tables_expire(tree->collector);
    for (size_t i = tree->members.count; i-- > 0;)
        remove_if_gone_unwatched(tree->members.items[i]);
    for (size_t i = tree->stopped.count; i-- > 0;)
        remove_if_gone_unwatched(tree->stopped.items[i]);
}

static void add_straggler(pid_t pid, void *context)
{
    struct tree *const tree = context;
    if (!find_member(&tree->stopped, pid))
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
    for (size_t i = tree->stopped.count; i-- > 0;)
        remove_member(tree->stopped.items[i]);
    vec_free(&tree->members);
    vec_free(&tree->stopped);
}
