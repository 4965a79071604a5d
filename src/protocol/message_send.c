#include "protocol/message.h"

#include "arena/layout.h"
#include "protocol/peer.h"
#include "sys/raw_syscall.h"

#include <stddef.h>
#include <string.h>

socklen_t message_address(uint64_t socket_id, struct sockaddr_un *address)
{
    *address = (struct sockaddr_un){.sun_family = AF_UNIX, .sun_path = "\0wick-"};
    size_t length = sizeof "wick-";
    for (int shift = 60; shift >= 0; shift -= 4)
        address->sun_path[length++] = "0123456789abcdef"[socket_id >> shift & 15];
    return (socklen_t)(offsetof(struct sockaddr_un, sun_path) + length);
}

int message_socket(void)
{
    return (int)raw_syscall(SYS_socket, AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK);
}

int message_write(int connection, struct iovec *parts, size_t n_parts, int first_fd, int second_fd)
{
    struct msghdr packet = {.msg_iov = parts, .msg_iovlen = n_parts};
    const int fds[MESSAGE_MAX_FDS] = {first_fd, second_fd};
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof fds)] = {0};
    if (first_fd >= 0) {
        const size_t size = second_fd >= 0 ? sizeof fds : sizeof *fds;
        packet.msg_control = control;
        packet.msg_controllen = CMSG_SPACE(size);
        struct cmsghdr *const rights = CMSG_FIRSTHDR(&packet);
        rights->cmsg_len = CMSG_LEN(size);
        rights->cmsg_level = SOL_SOCKET;
        rights->cmsg_type = SCM_RIGHTS;
        memcpy(CMSG_DATA(rights), fds, size);
    }
    const long sent = raw_syscall(SYS_sendmsg, connection, &packet, MSG_NOSIGNAL | MSG_DONTWAIT);
    return sent < 0 ? (int)sent : 0;
}

long message_read(int connection, struct iovec *parts, size_t n_parts, int *fds, size_t n_fds)
{
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(MESSAGE_MAX_FDS * sizeof *fds)] = {0};
    /* CMSG_LEN, so that the kernel finds no room for more descriptors than `fds` holds. */
    struct msghdr packet = {.msg_iov = parts,
                            .msg_iovlen = n_parts,
                            .msg_control = control,
                            .msg_controllen = CMSG_LEN(n_fds * sizeof *fds)};

    for (size_t i = 0; i < n_fds; i++)
        fds[i] = -1;
    const long size =
        raw_syscall(SYS_recvmsg, connection, &packet, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);
    const struct cmsghdr *const rights = size < 0 ? NULL : CMSG_FIRSTHDR(&packet);
    if (rights && rights->cmsg_level == SOL_SOCKET && rights->cmsg_type == SCM_RIGHTS)
        memcpy(fds, CMSG_DATA(rights), rights->cmsg_len - CMSG_LEN(0));
    return size;
}

static bool send_parts(const struct settings *settings, struct iovec *parts, size_t n_parts,
                       int first_fd, int second_fd)
{
    struct sockaddr_un address;
    const socklen_t length = message_address(settings->socket_id, &address);
    const int fd = message_socket();
    if (fd < 0)
        return false;
    const bool sent = raw_syscall(SYS_connect, fd, &address, length) == 0 &&
                      message_leads_to_agent(fd, settings) &&
                      message_write(fd, parts, n_parts, first_fd, second_fd) == 0;
    raw_syscall(SYS_close, fd);
    return sent;
}

bool message_send(const struct settings *settings, enum message_type type, uint32_t detail,
                  const char *text, int fd)
{
    struct message_header header = {settings->token, type, detail};
    struct iovec parts[] = {{&header, sizeof header},
                            {(char *)text, strnlen(text, ARENA_PATH_BYTES)}};
    return send_parts(settings, parts, 2, fd, -1);
}

bool message_send_hello(const struct settings *settings, pid_t pid, const char *name,
                        const void *words, size_t n_words, int arena, int executable)
{
    const size_t room = MESSAGE_TEXT_BYTES - ARENA_NAME_BYTES;
    const size_t size = n_words * sizeof(uint64_t);
    struct message_header header = {settings->token, MESSAGE_HELLO, (uint32_t)pid};
    struct iovec parts[] = {{&header, sizeof header},
                            {(char *)name, ARENA_NAME_BYTES},
                            {(void *)words, size < room ? size : room}};
    return send_parts(settings, parts, 3, arena, executable);
}
