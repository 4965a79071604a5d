/* http.h: the requests and answers of `wick view`, as web/source_server.js knows them.
 *
 *   catalog    timeline?kind=&type=    profile?kind=[&since=&until=]    base?kind=
 *
 * Any failure is a line of plain text. */
#ifndef WICK_CLI_VIEW_HTTP_H
#define WICK_CLI_VIEW_HTTP_H

#include "cli/view/worker.h"
#include "http/microhttpd.h"

/* `path` is what follows the root. */
int view_http_read(struct MHD_Connection *connection, const char *path,
                   struct view_question *question, struct wick_error *err);

enum MHD_Result view_http_page(struct MHD_Connection *connection, const byte_vec *html);

enum MHD_Result view_http_answer(struct MHD_Connection *connection, enum view_subject subject,
                                 const byte_vec *answer);

enum MHD_Result view_http_refuse(struct MHD_Connection *connection, unsigned status,
                                 const char *reason);

enum MHD_Result view_http_fail(struct MHD_Connection *connection, const struct wick_error *err);

#endif
