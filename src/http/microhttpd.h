/* microhttpd.h: libmicrohttpd, loaded on first use, since it brings a TLS library with it.
 * After `microhttpd_load`, `mhd.run` is MHD_run, and so on. */
#ifndef WICK_HTTP_MICROHTTPD_H
#define WICK_HTTP_MICROHTTPD_H

#include <microhttpd.h>
#include <wick/error.h>

#define MICROHTTPD_FUNCTIONS(X)         \
    X(add_response_header)              \
    X(basic_auth_get_username_password) \
    X(create_response_from_buffer)      \
    X(destroy_response)                 \
    X(get_connection_info)              \
    X(get_daemon_info)                  \
    X(get_timeout)                      \
    X(lookup_connection_value)          \
    X(queue_response)                   \
    X(resume_connection)                \
    X(run)                              \
    X(start_daemon)                     \
    X(stop_daemon)                      \
    X(suspend_connection)

struct microhttpd {
// NOLINTNEXTLINE(bugprone-macro-parentheses): it declares a field
#define MICROHTTPD_FIELD(name) __typeof__(MHD_##name) *name;
    MICROHTTPD_FUNCTIONS(MICROHTTPD_FIELD)
#undef MICROHTTPD_FIELD
};

extern struct microhttpd mhd;

int microhttpd_load(struct wick_error *err);

#endif
