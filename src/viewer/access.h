/* access.h: whom `wick view` answers, beyond the server's own checks. */
#ifndef WICK_VIEWER_ACCESS_H
#define WICK_VIEWER_ACCESS_H

#include "http/server.h"

enum { VIEW_SECRET_BYTES = 16 };

struct view_access {
    struct listen_address address;
    /* What every path starts with. If it is "/", only the owner's and root's sockets get in.
     * Otherwise it is "/SECRET/", and whoever knows it does. */
    char root[sizeof "//" + (size_t)2 * VIEW_SECRET_BYTES];
};

/* `address` is on 127.0.0.1, and is listening. There is a secret if one is wanted, or if the kernel
 * does not tell whose a socket is. */
int view_access_init(struct view_access *access, const struct listen_address *address,
                     bool wants_secret, struct wick_error *err);

/* Why the request is forbidden, or NULL if it is not. */
const char *view_access_refusal(const struct view_access *access, const struct exchange *exchange,
                                const char *path);

#endif
