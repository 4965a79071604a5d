#include "http/listen.h"

#include "base/error.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <netdb.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { HOST_BYTES = 256, BACKLOG = 128 };

/* Splits HOST, HOST:PORT, [HOST] or [HOST]:PORT. Returns the port's text, "" if there is none, or
 * NULL if the text has none of these forms. */
static const char *split(const char *text, char host[HOST_BYTES])
{
    const bool is_bracketed = *text == '[';
    text += is_bracketed;
    const size_t length = strcspn(text, is_bracketed ? "]" : ":");
    if (length >= HOST_BYTES || (is_bracketed && (length == 0 || text[length] != ']')))
        return NULL;
    memcpy(host, text, length);
    host[length] = '\0';
    const char *rest = text + length + is_bracketed;
    if (*rest == ':')
        rest++;
    else if (*rest)
        return NULL;
    return rest[strspn(rest, "0123456789")] ? NULL : rest;
}

int listen_parse(const char *text, struct listen_address *address, struct wick_error *err)
{
    char host[HOST_BYTES] = "";
    const char *const port = text[strspn(text, "0123456789")] ? split(text, host) : text;
    if (!port || !*port || strtoul(port, NULL, 10) > UINT16_MAX)
        return wick_fail(err, WICK_ERR_ARGUMENT,
                         "'%s' is no address; use PORT, HOST:PORT or [IPV6]:PORT, with a port "
                         "from 0 to 65535",
                         text);

    const bool is_default = !*host || strcasecmp(host, "localhost") == 0;
    struct addrinfo *found;
    const int failure = getaddrinfo(
        is_default ? "127.0.0.1" : host, port,
        &(struct addrinfo){.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM}, &found);
    if (failure != 0)
        return wick_fail(err, WICK_ERR_NOT_FOUND, "cannot find the address of '%s': %s", host,
                         gai_strerror(failure));
    *address = (struct listen_address){0};
    memcpy(address, found->ai_addr, found->ai_addrlen);
    freeaddrinfo(found);
    return WICK_OK;
}

static int bind_socket(struct listen_address *address, bool listens, int *fd,
                       struct wick_error *err)
{
    const int family = address->any.sa_family;
    socklen_t size = family == AF_INET ? sizeof address->v4 : sizeof address->v6;
    *fd = socket(family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (*fd >= 0 && *fd <= STDERR_FILENO) { /* It must not stand in for a closed stream. */
        const int low = *fd;
        *fd = fcntl(low, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
        close(low);
    }
    if (*fd >= 0 && setsockopt(*fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) == 0 &&
        bind(*fd, &address->any, size) == 0 && getsockname(*fd, &address->any, &size) == 0 &&
        (!listens || listen(*fd, BACKLOG) == 0))
        return WICK_OK;
    error_set_errno(err, "cannot listen on %s", listen_format(address).text);
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
    return WICK_ERR_SYSTEM;
}

int listen_open(struct listen_address *address, int *fd, struct wick_error *err)
{
    return bind_socket(address, true, fd, err);
}

int listen_reserve(struct listen_address *address, int *fd, struct wick_error *err)
{
    return bind_socket(address, false, fd, err);
}

bool listen_is_loopback(const struct listen_address *address)
{
    if (address->any.sa_family == AF_INET)
        return ntohl(address->v4.sin_addr.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
    const struct in6_addr *v6 = &address->v6.sin6_addr;
    return IN6_IS_ADDR_LOOPBACK(v6) ||
           (IN6_IS_ADDR_V4MAPPED(v6) && v6->s6_addr[12] == IN_LOOPBACKNET);
}

struct listen_text listen_format(const struct listen_address *address)
{
    struct listen_text result;
    char host[INET6_ADDRSTRLEN];
    if (address->any.sa_family == AF_INET)
        snprintf(result.text, sizeof result.text, "%s:%hu",
                 inet_ntop(AF_INET, &address->v4.sin_addr, host, sizeof host),
                 ntohs(address->v4.sin_port));
    else
        snprintf(result.text, sizeof result.text, "[%s]:%hu",
                 inet_ntop(AF_INET6, &address->v6.sin6_addr, host, sizeof host),
                 ntohs(address->v6.sin6_port));
    return result;
}

bool listen_host_is_loopback(const char *header)
{
    char host[HOST_BYTES];
    struct listen_address address = {0};
    if (!split(header, host))
        return false;
    if (inet_pton(AF_INET, host, &address.v4.sin_addr) == 1)
        address.any.sa_family = AF_INET;
    else if (inet_pton(AF_INET6, host, &address.v6.sin6_addr) == 1)
        address.any.sa_family = AF_INET6;
    else
        return strcasecmp(host, "localhost") == 0;
    return listen_is_loopback(&address);
}
