#include "arena/message.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

/* Descriptors in unread messages count against their user's RLIMIT_NOFILE when the host passes
 * its own. This keeps them under the usual 1,024 even if the agent is stopped. */
enum { BACKLOG = 400 };

int message_listen(uint64_t socket_id)
{
    struct sockaddr_un address;
    const socklen_t length = message_address(socket_id, &address);
    const int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (fd >= 0 &&
        (bind(fd, (struct sockaddr *)&address, length) != 0 || listen(fd, BACKLOG) != 0)) {
        close(fd);
        return -1;
    }
    return fd;
}

enum message_result message_receive(int connection, uint64_t token, struct message *message)
{
    struct iovec parts[] = {{&message->header, sizeof message->header},
                            {message->text, MESSAGE_TEXT_BYTES}};
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof message->fds)];
    /* CMSG_LEN, so that the kernel finds no room for more descriptors than `fds` holds. */
    struct msghdr packet = {.msg_iov = parts,
                            .msg_iovlen = 2,
                            .msg_control = control,
                            .msg_controllen = CMSG_LEN(sizeof message->fds)};

    for (size_t i = 0; i < MESSAGE_MAX_FDS; i++)
        message->fds[i] = -1;
    const ssize_t size = recvmsg(connection, &packet, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);
    if (size < 0)
        return errno == EAGAIN ? MESSAGE_NOT_YET : MESSAGE_REFUSED;

    const struct cmsghdr *const rights = CMSG_FIRSTHDR(&packet);
    if (rights && rights->cmsg_level == SOL_SOCKET && rights->cmsg_type == SCM_RIGHTS)
        memcpy(message->fds, CMSG_DATA(rights), rights->cmsg_len - CMSG_LEN(0));

    struct ucred sender;
    socklen_t length = sizeof sender;
    if ((size_t)size < sizeof message->header || message->header.token != token ||
        getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &sender, &length) != 0) {
        message_close_fds(message);
        return MESSAGE_REFUSED;
    }
    message->text[(size_t)size - sizeof message->header] = '\0';
    message->pid = sender.pid;
    message->user = sender.uid;
    return MESSAGE_RECEIVED;
}

void message_close_fds(struct message *message)
{
    for (size_t i = 0; i < MESSAGE_MAX_FDS; i++) {
        if (message->fds[i] >= 0)
            close(message->fds[i]);
        message->fds[i] = -1;
    }
}
