/* message.h: what a probe sends over the agent's socket.
 *
 * The socket is a SOCK_SEQPACKET one in the abstract namespace, so neither chroot nor setuid hides
 * it. A probe connects, sends one message and closes, all without blocking, and gets no reply. The
 * kernel tells the agent the sender's pid. */
#ifndef WICK_PROTOCOL_MESSAGE_H
#define WICK_PROTOCOL_MESSAGE_H

#include "arena/settings.h"

#include <sys/socket.h>
#include <sys/types.h>
#include <sys/un.h>

enum message_type {
    /* Text: the process's name in ARENA_NAME_BYTES, and then a copy of the first words of its ring.
     * The kernel vouches for who wrote those, as it cannot for the arena. Detail: its pid in its
     * own namespace. Descriptors: its arena and, after an exec, its executable. */
    MESSAGE_HELLO = 1,
    /* Text: the path of a library that is about to be unloaded, or whose process is ending.
       Descriptor: that file. */
    MESSAGE_FILE = 2,
    /* Text: a program about to run without the probe. Detail: its `enum executable_kind`. This
     * one, the header and the socket's name are the same in every version. */
    MESSAGE_UNPROBED = 3,
};

enum { MESSAGE_MAX_FDS = 2, MESSAGE_TEXT_BYTES = 16384 };

struct message_header {
    uint64_t token;
    uint32_t type;
    uint32_t detail;
};

/* Fills in the socket's address and returns its length. */
socklen_t message_address(uint64_t socket_id, struct sockaddr_un *address);

/* These three are async-signal-safe, never block, and give failures as -errno. */

int message_socket(void);

/* Sends one packet, or gives an error. Negative descriptors are left out. */
int message_write(int connection, struct iovec *parts, size_t n_parts, int first_fd, int second_fd);

/* Returns the size of one packet. `fds` gets up to MESSAGE_MAX_FDS, with -1 where there is none. */
long message_read(int connection, struct iovec *parts, size_t n_parts, int *fds, size_t n_fds);

/* The probe's end. Negative descriptors are left out. Async-signal-safe. */
bool message_send(const struct settings *settings, enum message_type type, uint32_t detail,
                  const char *text, int fd);

/* The same for a hello. Of `words`, as many are sent as fit. */
bool message_send_hello(const struct settings *settings, pid_t pid, const char *name,
                        const void *words, size_t n_words, int arena, int executable);

/* The agent's end. */

struct message {
    struct message_header header;
    _Alignas(uint64_t) char text[MESSAGE_TEXT_BYTES + 1];
    size_t text_size;
    int fds[MESSAGE_MAX_FDS]; /* The receiver's to close; -1 where there is none. */
    pid_t pid;
    uid_t user;
};

enum message_result { MESSAGE_RECEIVED, MESSAGE_NOT_YET, MESSAGE_REFUSED };

/* Returns a non-blocking listening socket, or -1 with errno set. */
int message_listen(uint64_t socket_id);

/* Makes this process the one that the kernel names to those who connect. */
bool message_adopt_listener(int listener);

/* Reads an accepted connection's message. One without the right token is refused. */
enum message_result message_receive(int connection, uint64_t token, struct message *message);

void message_close_fds(struct message *message);

#endif
