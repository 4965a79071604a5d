#include "agent/standby.h"

#include "base/error.h"
#include "base/file.h"
#include "collect/sources/probe/probe.h"
#include "protocol/message.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <unistd.h>

/* Descriptors in unread messages count against the host's limit too. This is room for a hundred. */
enum { SENDING_BUFFER_BYTES = 48 * 1024, DESCRIPTOR_SHARE = 8 };

struct standby_message {
    uint64_t checkpoint_window; /* 0 for an arena. */
    struct kept_arena arena;
};

int standby_open(struct standby *standby, const struct settings *settings, bool stands_by,
                 struct wick_error *err)
{
    int ends[2] = {-1, -1};
    *standby = (struct standby){.hellos = message_listen(settings->socket_id),
                                .requests = message_listen(settings->request_socket_id),
                                .state = mmap(NULL, sizeof *standby->state, PROT_READ | PROT_WRITE,
                                              MAP_SHARED | MAP_ANONYMOUS, -1, 0),
                                .checkpoint = -1};
    if (standby->hellos < 0 || standby->requests < 0 || standby->state == MAP_FAILED ||
        getrandom(&standby->state->id, sizeof standby->state->id, 0) < 0 ||
        (stands_by && socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0))
        return wick_fail_errno(err, "cannot make the agent's sockets");
    standby->sender = ends[0];
    standby->receiver = ends[1];
    if (stands_by)
        setsockopt(standby->sender, SOL_SOCKET, SO_SNDBUF, &(int){SENDING_BUFFER_BYTES},
                   sizeof(int));
    return WICK_OK;
}

void standby_close(struct standby *standby)
{
    int *const fds[] = {&standby->hellos, &standby->requests, &standby->sender, &standby->receiver,
                        &standby->checkpoint};
    for (size_t i = 0; i < ARRAY_COUNT(fds); i++) {
        if (*fds[i] >= 0)
            close(*fds[i]);
        *fds[i] = -1;
    }
    vec_for_each (kept, &standby->arenas)
        munmap(kept->arena, kept->size);
    vec_free(&standby->arenas);
}

static void keep(struct standby *standby, const struct settings *settings,
                 struct standby_message *message, int fd)
{
    if (message->checkpoint_window != 0) {
        if (standby->checkpoint >= 0)
            close(standby->checkpoint);
        standby->checkpoint = fd;
        standby->checkpoint_window = message->checkpoint_window;
        return;
    }
    struct kept_arena *const kept = &message->arena;
    kept->arena = probe_map_arena(fd, settings, &kept->size);
    if (kept->arena && !vec_push(&standby->arenas, *kept))
        munmap(kept->arena, kept->size);
    close(fd);
}

bool standby_receive(struct standby *standby, const struct settings *settings)
{
    bool has_received = false;
    struct standby_message message;
    int fd;
    while (message_read(standby->receiver, &(struct iovec){&message, sizeof message}, 1, &fd, 1) ==
           sizeof message) {
        has_received = true;
        if (fd >= 0)
            keep(standby, settings, &message, fd);
    }
    size_t n_kept = 0;
    vec_for_each (kept, &standby->arenas) {
        if (kept->arena->is_detached)
            munmap(kept->arena, kept->size);
        else
            standby->arenas.items[n_kept++] = *kept;
    }
    standby->arenas.count = n_kept;
    return has_received;
}

static bool send_message(const struct standby *standby, struct standby_message message, int fd)
{
    return message_write(standby->sender, &(struct iovec){&message, sizeof message}, 1, fd, -1) !=
           -EAGAIN;
}

void standby_send_arena(struct standby *standby, struct kept_arena arena)
{
    if (standby->sender < 0 ||
        (standby->arenas.count == 0 &&
         send_message(standby, (struct standby_message){.arena = arena}, arena.fd)) ||
        standby->arenas.count >= file_descriptor_share(DESCRIPTOR_SHARE) ||
        !vec_reserve(&standby->arenas, 1))
        return;
    arena.fd = fcntl(arena.fd, F_DUPFD_CLOEXEC, 0);
    if (arena.fd >= 0)
        standby->arenas.items[standby->arenas.count++] = arena;
}

void standby_send_waiting(struct standby *standby)
{
    size_t n_sent = 0;
    struct kept_arena *const arenas = standby->arenas.items;
    while (
        n_sent < standby->arenas.count &&
        send_message(standby, (struct standby_message){.arena = arenas[n_sent]}, arenas[n_sent].fd))
        close(arenas[n_sent++].fd);
    standby->arenas.count -= n_sent;
    if (n_sent > 0)
        memmove(arenas, arenas + n_sent, standby->arenas.count * sizeof *arenas);
}

void standby_send_checkpoint(const struct standby *standby, uint64_t window, int fd)
{
    send_message(standby, (struct standby_message){.checkpoint_window = window}, fd);
}
