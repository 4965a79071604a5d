#include "protocol/message.h"

#include <errno.h>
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

bool message_adopt_listener(int listener)
{
    return listen(listener, BACKLOG) == 0;
}

enum message_result message_receive(int connection, uint64_t token, struct message *message)
{
    struct iovec parts[] = {{&message->header, sizeof message->header},
                            {message->text, MESSAGE_TEXT_BYTES}};
    const long size = message_read(connection, parts, 2, message->fds, MESSAGE_MAX_FDS);
    if (size < 0)
        return size == -EAGAIN ? MESSAGE_NOT_YET : MESSAGE_REFUSED;

    struct ucred sender;
    socklen_t length = sizeof sender;
    if ((size_t)size < sizeof message->header || message->header.token != token ||
        getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &sender, &length) != 0) {
        message_close_fds(message);
        return MESSAGE_REFUSED;
    }
    message->text_size = (size_t)size - sizeof message->header;
    message->text[message->text_size] = '\0';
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
