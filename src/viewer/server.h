/* server.h: passes the requests of `wick view` to workers. web/source_server.js makes them:
 *
 *   catalog    timeline?kind=&type=    profile?kind=[&since=&until=]    base?kind=
 *
 * Any failure is a line of plain text. */
#ifndef WICK_VIEWER_SERVER_H
#define WICK_VIEWER_SERVER_H

#include "viewer/access.h"
#include "viewer/answers.h"

struct view_site {
    struct viewer_data *data;
    struct view_access access;
    byte_vec page;
    /* The one profile of inputs that are read only once. Otherwise it is empty. */
    const char *fixed_kind;
    byte_vec fixed_profile;
};

/* Takes over `listener`. `site` must last. */
int view_start(const struct view_site *site, int listener, struct wick_error *err);

/* Serves until SIGINT or SIGTERM, which are held from the start. */
void view_serve(void);

#endif
