#include "agent/scrape/access.h"

#include "base/secret.h"
#include "http/microhttpd.h"

#include <stdlib.h>
#include <string.h>

static const char *header(struct MHD_Connection *connection, const char *name)
{
    return mhd.lookup_connection_value(connection, MHD_HEADER_KIND, name);
}

static bool has_token(struct MHD_Connection *connection, const char *token)
{
    static const char bearer[] = "Bearer ";
    const char *const authorization = header(connection, "Authorization") ?: "";
    if (strncasecmp(authorization, bearer, strlen(bearer)) == 0)
        return secret_matches(token, authorization + strlen(bearer));
    char *password = NULL;
    free(mhd.basic_auth_get_username_password(connection, &password));
    const bool matches = password && secret_matches(token, password);
    secret_free(password);
    return matches;
}

struct admission access_judge(const struct endpoint_plan *plan, struct MHD_Connection *connection,
                              const char *method, const char *path)
{
    if (plan->token && !has_token(connection, plan->token))
        return (struct admission){HTTP_UNAUTHORIZED, "send the token, as a Bearer token or as the "
                                                     "password of Basic authentication"};
    const char *const host = header(connection, "Host");
    if (!plan->token && host && listen_is_loopback(&plan->socket_address) &&
        !listen_host_is_loopback(host))
        return (struct admission){HTTP_FORBIDDEN, "without a token, the Host header must be "
                                                  "localhost or a loopback address"};
    if (strcmp(method, "GET") != 0 && strcmp(method, "HEAD") != 0 &&
        (strcmp(method, "POST") != 0 || strcmp(path, "/debug/pprof/symbol") != 0))
        return (struct admission){HTTP_BAD_METHOD, "use GET; only /debug/pprof/symbol takes POST"};
    if (strtoull(header(connection, "Content-Length") ?: "0", NULL, 10) > ACCESS_MAX_BODY_BYTES)
        return (struct admission){HTTP_TOO_LARGE, "a request's body may have 1 MiB at most"};
    return (struct admission){HTTP_OK, NULL};
}
