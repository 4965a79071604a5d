#include "http/url.h"

#include "http/curl.h"

#include <limits.h>
#include <stdarg.h>
#include <stdbool.h>
#include <string.h>

/* The caller frees it with `curl.free`. NULL if the URL has no such part, or is none. */
static char *find_part(const char *url, unsigned flags, CURLUPart part)
{
    CURLU *const parsed = curl.url();
    char *text = NULL;
    if (parsed && curl.url_set(parsed, CURLUPART_URL, url, flags) == CURLUE_OK)
        curl.url_get(parsed, part, &text, CURLU_URLDECODE);
    curl.url_cleanup(parsed);
    return text;
}

int http_url_check(const char *url, struct wick_error *err)
{
    const int status = libcurl_load(err);
    if (status != WICK_OK)
        return status;
    char *const scheme = find_part(url, 0, CURLUPART_SCHEME);
    char *const port = find_part(url, 0, CURLUPART_PORT);
    /* Where a variable left the host empty, libcurl would take the path's first word for it. */
    const bool is_good = scheme && (strcmp(scheme, "http") == 0 || strcmp(scheme, "https") == 0) &&
                         !strchr(url, '@') && !strstr(url, ":///") &&
                         !(port && strcmp(port, "0") == 0);
    curl.free(scheme);
    curl.free(port);
    return is_good ? WICK_OK : WICK_ERR_ARGUMENT;
}

char *http_url_credentials(const char *proxy)
{
    if (!proxy || libcurl_load(NULL) != WICK_OK)
        return NULL;
    const unsigned flags = CURLU_GUESS_SCHEME | CURLU_NON_SUPPORT_SCHEME;
    char *const user = find_part(proxy, flags, CURLUPART_USER);
    char *const password = find_part(proxy, flags, CURLUPART_PASSWORD);
    char *pair;
    if (!(user || password) || asprintf(&pair, "%s:%s", user ?: "", password ?: "") < 0)
        pair = NULL;
    curl.free(user);
    curl.free(password);
    return pair;
}

int http_url_length(const char *url)
{
    int length = (int)strlen(url);
    while (length > 0 && url[length - 1] == '/')
        length--;
    return length;
}

char *http_url_join(const char *base, const char *format, ...)
{
    char path[PATH_MAX], *url;
    va_list arguments;
    va_start(arguments, format);
    const int path_length = vsnprintf(path, sizeof path, format, arguments);
    va_end(arguments);
    int length = http_url_length(base);
    if (length >= path_length && strncmp(base + length - path_length, path, strlen(path)) == 0)
        length -= path_length;
    return asprintf(&url, "%.*s%s", length, base, path) < 0 ? NULL : url;
}
