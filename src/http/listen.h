/* listen.h: the TCP address that the user names for a server. */
#ifndef WICK_HTTP_LISTEN_H
#define WICK_HTTP_LISTEN_H

#include <netinet/in.h>
#include <stdbool.h>
#include <wick/error.h>

struct listen_address {
    union {
        struct sockaddr any;
        struct sockaddr_in v4;
        struct sockaddr_in6 v6;
    };
};

/* Takes PORT or :PORT, which mean 127.0.0.1, HOST:PORT and [IPV6]:PORT. A name is looked up. */
int listen_parse(const char *text, struct listen_address *address, struct wick_error *err);

/* Gives a listening socket that never blocks. A port of 0 is replaced by the one chosen. */
int listen_open(struct listen_address *address, int *fd, struct wick_error *err);

/* The same without listening: while `fd` is open, the port is kept for a `listen_open` in any
 * process. */
int listen_reserve(struct listen_address *address, int *fd, struct wick_error *err);

bool listen_is_loopback(const struct listen_address *address);

struct listen_text {
    char text[INET6_ADDRSTRLEN + sizeof "[]:65535"];
};

/* As in a URL: "127.0.0.1:6060" or "[::1]:6060". */
struct listen_text listen_format(const struct listen_address *address);

/* Whether a Host header is `localhost` or a loopback address, with any port. A server on loopback
 * that has no password must refuse others, or a web page could read it by pointing a name of its
 * own at 127.0.0.1. */
bool listen_host_is_loopback(const char *header);

#endif
