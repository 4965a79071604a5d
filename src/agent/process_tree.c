#include "agent/process_tree.h"

#include "agent/unannounced.h"
#include "base/clock.h"
#include "base/file.h"
#include "collect/processes.h"
#include "collect/sources/outside/outside.h"
#include "collect/sources/probe/probe.h"
#include "proc/exit_signal.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Any local user can connect and say nothing. Past this many, the oldest is dropped. */
enum { MAX_SILENT_CONNECTIONS = 256, MAX_ACCEPTS_AT_ONCE = 512, DESCRIPTOR_SHARE = 8 };

struct connection {
    struct watch watch;
};

struct member {
    struct process_tree *tree;
    pid_t pid;
    struct watch exit;       /* Its pidfd, if one could be had. */
    struct process *process; /* NULL before its hello. */
};

static void detach_member(struct member *member, enum process_end end)
{
    const struct process_tree *tree = member->tree;
    if (member->process && tree->on_detach)
        tree->on_detach(member->pid, tree->context);
    if (member->process)
        processes_remove(member->process, end);
    member->process = NULL;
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
    struct process_tree *const tree = member->tree;
    if (member->process && member->process->outside)
        outside_drain(tree->collector, clock_ns(CLOCK_MONOTONIC));
    struct process *const process = member->process;
    const int signal_number = process && probe_has_sites(process)
                                  ? death_violent_signal(member->pid, member->exit.fd)
                                  : 0;
    if (signal_number != 0 && processes_note_death(process, signal_number) && tree->on_death)
        tree->on_death(member->pid, tree->context);
    detach_member(member, PROCESS_EXITED);
    unlist(&tree->members, member);
    unlist(&tree->stopped, member);
    tree->spare_descriptors += member->exit.fd >= 0;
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

struct process *process_tree_find(const struct process_tree *tree, pid_t pid)
{
    struct member *const member = find_member(&tree->members, pid);
    return member ? member->process : NULL;
}

/* It is remembered, because its environment would make it look unannounced. */
void process_tree_stop(struct process_tree *tree, pid_t pid)
{
    struct member *const member = find_member(&tree->members, pid);
    if (!member)
        return;
    detach_member(member, PROCESS_EXITED);
    unlist(&tree->members, member);
    if (!vec_push(&tree->stopped, member))
        remove_member(member);
}

static struct member *add_member(struct process_tree *tree, pid_t pid)
{
    struct member *member = find_member(&tree->members, pid);
    if (member)
        return member;
    member = malloc(sizeof *member);
    if (!member || !vec_push(&tree->members, member)) {
        free(member);
        return NULL;
    }
    *member = (struct member){
        .tree = tree,
        .pid = pid,
        .exit = {tree->spare_descriptors > 0 ? (int)syscall(SYS_pidfd_open, pid, 0) : -1,
                 remove_member, member}};
    tree->spare_descriptors -= loop_add(tree->loop, &member->exit);
    return member;
}

static bool remove_if_gone_unwatched(struct member *member)
{
    const bool is_gone = member->exit.fd < 0 && kill(member->pid, 0) != 0 && errno == ESRCH;
    if (is_gone)
        remove_member(member);
    return is_gone;
}

bool process_tree_has_stopped(const struct process_tree *tree, pid_t pid)
{
    return find_member(&tree->stopped, pid) != NULL;
}

bool process_tree_adopt(struct process_tree *tree, struct process *process)
{
    struct member *const member = add_member(tree, process->pid);
    if (!member) {
        tree->collector->refused_arenas++;
        processes_discard(process);
        return false;
    }
    detach_member(member, PROCESS_CALLED_EXEC);
    member->process = processes_add(process) ? process : NULL;
    return member->process != NULL;
}

/* One that perf events have announced goes on, with the probe. */
static struct process *find_sender(struct process_tree *tree, const struct message *hello)
{
    struct process *process = process_tree_find(tree, hello->pid);
    if (process && !process->probe) {
        outside_yield(process);
        process->inner_pid = (pid_t)hello->header.detail;
        process->user = process->first_user = hello->user;
        return process;
    }
    process = process_new(tree->collector, hello->pid, (pid_t)hello->header.detail, hello->user,
                          hello->text);
    if (!process || !process_tree_adopt(tree, process))
        return NULL;
    process->has_lost_probe = tree->collector->settings.has_kernel_frames;
    return process;
}

static void take_hello(struct process_tree *tree, const struct message *hello)
{
    struct member *const stopped = find_member(&tree->stopped, hello->pid);
    if (stopped)
        remove_member(stopped);
    size_t size;
    struct arena *const arena = probe_map_arena(hello->fds[0], &tree->collector->settings, &size);
    if (arena && tree->collector->outside.rings.groups.count > 0)
        outside_drain(tree->collector, MIN(arena->started_ns, clock_ns(CLOCK_MONOTONIC)));
    struct process *const process = arena ? find_sender(tree, hello) : NULL;
    if (!process || !probe_open(process, hello, arena, size)) {
        if (arena)
            munmap(arena, size);
        tree->collector->refused_arenas++;
        return;
    }
    if (remove_if_gone_unwatched(find_member(&tree->members, hello->pid)) || !tree->standby)
        return;
    struct kept_arena kept = {process->pid, process->inner_pid,  process->user,
                              "",           process->started_ns, .fd = hello->fds[0]};
    memcpy(kept.name, hello->text, sizeof kept.name - 1);
    standby_send_arena(tree->standby, kept);
}

/* An arena that an exec has outdated comes before the newer one. */
void process_tree_take_over(struct process_tree *tree)
{
    vec_for_each (kept, &tree->standby->arenas) {
        struct process *const process =
            process_new(tree->collector, kept->pid, kept->inner_pid, kept->user, kept->name);
        if (process && !probe_take_over(process, kept->arena, kept->size))
            process_free(process);
        else if (process && process_tree_adopt(tree, process))
            process->started_ns = kept->started_ns;
    }
    tree->standby->arenas.count = 0;
}

static void take_message(struct process_tree *tree, const struct message *message)
{
    if (message->header.type == MESSAGE_HELLO) {
        take_hello(tree, message);
    } else if (message->header.type == MESSAGE_FILE) {
        probe_take_file(tree->collector, process_tree_find(tree, message->pid), message);
    } else if (message->header.type == MESSAGE_UNPROBED) {
        if (message->header.detail != EXECUTABLE_OTHER_NETWORK &&
            message->header.detail != EXECUTABLE_DYNAMIC)
            collector_note_unprobed(tree->collector, message->header.detail, message->text);
        if (tree->on_unprobed)
            tree->on_unprobed(message->pid, message->header.detail, tree->context);
    }
}

/* Returns whether the connection has had its say. */
static bool read_connection(struct process_tree *tree, int fd)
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
    struct process_tree *const tree = context;
    if (tree->connections.count == 0)
        return;
    const size_t max_silent = MIN(MAX_SILENT_CONNECTIONS, file_descriptor_share(DESCRIPTOR_SHARE));
    size_t kept = 0;
    for (size_t i = 0; i < tree->connections.count; i++) {
        struct connection *const connection = tree->connections.items[i];
        if (read_connection(tree, connection->watch.fd) ||
            tree->connections.count - i > max_silent) {
            loop_remove(tree->loop, &connection->watch);
            free(connection);
        } else {
            tree->connections.items[kept++] = connection;
        }
    }
    tree->connections.count = kept;
}

static void keep_silent_connection(struct process_tree *tree, int fd)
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
    struct process_tree *const tree = context;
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

static struct process *find_for_events(void *tree, pid_t pid)
{
    return process_tree_find(tree, pid);
}

static bool adopt_for_events(void *tree, struct process *process)
{
    return process_tree_adopt(tree, process);
}

/* Hellos come first, so that no time is sampled from both sides. */
static void read_rings(void *context)
{
    struct process_tree *const tree = context;
    const int64_t now = clock_ns(CLOCK_MONOTONIC);
    process_tree_read_messages(tree);
    outside_drain(tree->collector, now);
}

static void watch_rings(void *context, int fd)
{
    struct process_tree *const tree = context;
    tree->rings.fd = fcntl(fd, F_DUPFD_CLOEXEC, 0);
    loop_add(tree->loop, &tree->rings);
}

bool process_tree_open(struct process_tree *tree, const struct loop *loop,
                       struct collector *collector, int listener)
{
    *tree = (struct process_tree){.loop = loop,
                                  .collector = collector,
                                  .listener = {listener, accept_connections, tree},
                                  .rings = {-1, read_rings, tree},
                                  .spare_descriptors = file_descriptor_share(DESCRIPTOR_SHARE)};
    collector->outside.owner =
        (struct process_owner){find_for_events, adopt_for_events, watch_rings, tree};
    return loop_add(loop, &tree->listener);
}

void process_tree_read_messages(struct process_tree *tree)
{
    if (tree->listener.fd >= 0)
        accept_connections(tree);
    read_silent_connections(tree);
}

void process_tree_poll(struct process_tree *tree)
{
    if (tree->standby)
        standby_send_waiting(tree->standby);
    for (size_t i = tree->members.count; i-- > 0;)
        remove_if_gone_unwatched(tree->members.items[i]);
    for (size_t i = tree->stopped.count; i-- > 0;)
        remove_if_gone_unwatched(tree->stopped.items[i]);
}

static void add_unannounced(pid_t pid, void *context)
{
    struct process_tree *const tree = context;
    if (!process_tree_has_stopped(tree, pid) && add_member(tree, pid) && tree->on_unprobed)
        tree->on_unprobed(pid, EXECUTABLE_FILTERED, tree->context);
}

bool process_tree_has_ended(struct process_tree *tree)
{
    if (tree->members.count == 0) {
        unannounced_find(&tree->collector->settings, add_unannounced, tree);
        process_tree_read_messages(tree);
    }
    return tree->members.count == 0;
}

void process_tree_close(struct process_tree *tree)
{
    process_tree_read_messages(tree);
    loop_remove(tree->loop, &tree->listener);
    vec_for_each (connection, &tree->connections) {
        loop_remove(tree->loop, &(*connection)->watch);
        free(*connection);
    }
    vec_free(&tree->connections);
    loop_remove(tree->loop, &tree->rings);
    while (tree->members.count > 0)
        remove_member(tree->members.items[tree->members.count - 1]);
    for (size_t i = tree->stopped.count; i-- > 0;)
        remove_member(tree->stopped.items[i]);
    vec_free(&tree->members);
    vec_free(&tree->stopped);
}
