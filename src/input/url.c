#include "input/url.h"

#include "base/error.h"
#include "http/client.h"

#include <ctype.h>
#include <stdio.h>
#include <strings.h>
#include <sys/param.h>

enum {
    ANSWER_LIMIT_S = 120, /* Go's CPU profile takes 30 s when no time is asked for. */
    MAX_SECONDS_ASKED = 86400,
    MAX_QUOTED_BYTES = 200,
};

bool url_is(const char *name)
{
    const char *at = name;
    while (isalnum((unsigned char)*at))
        at++;
    return at > name && strncmp(at, "://", 3) == 0;
}

/* The N of `seconds=N` in the query, or 0. */
static long seconds_asked(const char *url)
{
    static const char key[] = "seconds=";
    for (const char *at = strchr(url, '?'); at; at = strchr(at + 1, '&'))
        if (strncmp(at + 1, key, sizeof key - 1) == 0 && isdigit((unsigned char)at[sizeof key]))
            return strtol(at + sizeof key, NULL, 10);
    return 0;
}

long url_time_limit_s(const char *url)
{
    return ANSWER_LIMIT_S + MIN(seconds_asked(url), MAX_SECONDS_ASKED);
}

/* Not by a parser: the URLs whose passwords are hardest to find are those that it misreads. */
char *url_redact(const char *url)
{
    const size_t scheme_size = strcspn(url, ":") + 3;
    /* The last @, since a password may hold any character unescaped. One that comes after a ? may
     * be in a password or in a query, so then nothing is safe to show. */
    const char *const at = strrchr(url, '@');
    const char *const query = url + strcspn(url, "?#");
    const char *const place = at ? at + 1 : url + scheme_size;
    const int place_size = place < query ? (int)(query - place) : 0;

    char suffix[32] = "";
    if (place_size == 0)
        strcpy(suffix, "...");
    else if (seconds_asked(url) > 0)
        snprintf(suffix, sizeof suffix, "?seconds=%ld", seconds_asked(url));
    char *safe;
    if (asprintf(&safe, "%.*s%.*s%s", (int)scheme_size, url, place_size, place, suffix) < 0)
        return NULL;
    return safe;
}

static bool is_cancelled(const void *context)
{
    const struct live_wait *const wait = context;
    return wait->poll(wait->context) == LIVE_CANCEL;
}

/* A server may repeat the request in its answer, so only that to a plain URL is quoted. */
static int fail_with_status(const char *url, const struct http_response *response,
                            struct wick_error *err)
{
    char *const safe = url_redact(url);
    const bool may_quote = response->is_plain_text && safe && strcmp(safe, url) == 0;
    free(safe);
    int size = 0;
    while (may_quote && size < MAX_QUOTED_BYTES && response->body.items[size] >= ' ')
        size++;
    return wick_fail(err, WICK_ERR_SYSTEM, "the server answered with status %ld%s%.*s",
                     response->status, size ? ": " : "", size, (const char *)response->body.items);
}

int url_fetch(const char *url, size_t max_size, const struct live_wait *wait, byte_vec *bytes,
              struct wick_error *err)
{
    if (strncasecmp(url, "http://", 7) != 0 && strncasecmp(url, "https://", 8) != 0)
        return wick_fail(err, WICK_ERR_ARGUMENT, "only http and https URLs can be read");
    struct http_client *client;
    int status = http_open(&(struct http_settings){0}, &client, err);
    if (status != WICK_OK)
        return status;

    const struct http_download download = {url_time_limit_s(url), max_size,
                                           wait && wait->poll ? is_cancelled : NULL, wait};
    const struct http_response *const response = http_send(
        client, &(struct http_request){.method = "GET", .url = url, .download = &download});
    if (response->failure.code != WICK_OK)
        status = wick_fail(err, response->failure.code, "%s", response->failure.message);
    else if (response->status != HTTP_OK)
        status = fail_with_status(url, response, err);
    else
        *bytes = http_take_body(client);
    http_close(client);
    return status;
}
