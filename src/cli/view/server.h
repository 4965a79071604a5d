/* server.h: the loop of `wick view`, which passes requests to workers. */
#ifndef WICK_CLI_VIEW_SERVER_H
#define WICK_CLI_VIEW_SERVER_H

#include "cli/view/access.h"
#include "cli/view/data.h"

struct view_site {
    struct viewer_data *data;
    struct view_access access;
    byte_vec page;
    /* The one profile of inputs that are read only once. Otherwise it is empty. */
    const char *fixed_kind;
    byte_vec fixed_profile;
};

/* Serves until `stop_fd` is readable, and takes over `listener`. libmicrohttpd must be loaded, and
 * SIGPIPE blocked. */
int view_serve(const struct view_site *site, int listener, int stop_fd, struct wick_error *err);

#endif
