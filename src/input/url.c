#include "input/url.h"

#include "base/error.h"
#include "base/units.h"
#include "http/curl.h"

#include <ctype.h>
#include <strings.h>
#include <sys/param.h>

enum {
    CONNECT_LIMIT_S = 10,
    ANSWER_LIMIT_S = 120, /* Go's CPU profile takes 30 s when no time is asked for. */
    MAX_SECONDS_ASKED = 86400,
    MAX_REDIRECTS = 5,
    MAX_QUOTED_BYTES = 200,
    HTTP_OK = 200,
};

struct download {
    const char *url;
    byte_vec *bytes;
    size_t max_size;
    const struct live_wait *wait;
    bool is_too_large;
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

static size_t receive(const char *piece, size_t item_size, size_t n_items, void *context)
{
    struct download *const download = context;
    const size_t size = item_size * n_items;
    download->is_too_large = size > download->max_size - download->bytes->count;
    return !download->is_too_large && vec_append(download->bytes, piece, size) ? size : 0;
}

static int is_cancelled(void *context, curl_off_t to_get, curl_off_t got, curl_off_t to_send,
                        curl_off_t sent)
{
    (void)to_get, (void)got, (void)to_send, (void)sent;
    const struct live_wait *const wait = context;
    return wait->poll(wait->context) == LIVE_CANCEL;
}

static CURLcode perform(const struct curl *curl, CURL *handle, struct download *download)
{
    curl->set(handle, CURLOPT_URL, download->url);
    curl->set(handle, CURLOPT_FOLLOWLOCATION, 1L);
    curl->set(handle, CURLOPT_MAXREDIRS, (long)MAX_REDIRECTS);
    curl->set(handle, CURLOPT_CONNECTTIMEOUT, (long)CONNECT_LIMIT_S);
    curl->set(handle, CURLOPT_TIMEOUT, url_time_limit_s(download->url));
    curl->set(handle, CURLOPT_MAXFILESIZE_LARGE, (curl_off_t)download->max_size);
    curl->set(handle, CURLOPT_WRITEFUNCTION, receive);
    curl->set(handle, CURLOPT_WRITEDATA, download);
    if (download->wait && download->wait->poll) {
        curl->set(handle, CURLOPT_XFERINFOFUNCTION, is_cancelled);
        curl->set(handle, CURLOPT_XFERINFODATA, download->wait);
        curl->set(handle, CURLOPT_NOPROGRESS, 0L);
    }
    return curl->perform(handle);
}

/* Gives libcurl's general words for the cause: its detailed ones may quote the URL. */
static int fail_transfer(const struct curl *curl, CURL *handle, const struct download *download,
                         CURLcode code, struct wick_error *err)
{
    if (download->is_too_large || code == CURLE_FILESIZE_EXCEEDED)
        return wick_fail(err, WICK_ERR_LIMIT, "larger than the limit of %s",
                         units_format((int64_t)download->max_size, "bytes").text);
    if (code == CURLE_ABORTED_BY_CALLBACK)
        return wick_fail(err, WICK_ERR_SYSTEM, "cancelled");
    if (code == CURLE_WRITE_ERROR)
        return wick_fail_memory(err);
    if (code == CURLE_OPERATION_TIMEDOUT)
        return wick_fail(err, WICK_ERR_LIMIT,
                         "timed out; the limits are %d s to connect and %ld s in all",
                         CONNECT_LIMIT_S, url_time_limit_s(download->url));
    long error = 0;
    if (code == CURLE_COULDNT_CONNECT)
        curl->get(handle, CURLINFO_OS_ERRNO, &error);
    return wick_fail(err, WICK_ERR_SYSTEM, "cannot fetch it: %s",
                     error ? strerror((int)error) : curl->describe(code));
}

/* A server may repeat the request in its answer, so only that to a plain URL is quoted. */
static int quotable_size(const struct download *download, const char *content_type)
{
    char *const safe = url_redact(download->url);
    const bool is_plain = safe && strcmp(safe, download->url) == 0;
    free(safe);
    if (!is_plain || !content_type || strncasecmp(content_type, "text/plain", 10) != 0)
        return 0;
    size_t size = 0;
    while (size < MIN(download->bytes->count, MAX_QUOTED_BYTES) &&
           download->bytes->items[size] >= ' ')
        size++;
    return (int)size;
}

static int check_answer(const struct curl *curl, CURL *handle, const struct download *download,
                        struct wick_error *err)
{
    long status = 0;
    const char *content_type = NULL;
    curl->get(handle, CURLINFO_RESPONSE_CODE, &status);
    curl->get(handle, CURLINFO_CONTENT_TYPE, &content_type);
    if (status == HTTP_OK)
        return WICK_OK;
    const int size = quotable_size(download, content_type);
    return wick_fail(err, WICK_ERR_SYSTEM, "the server answered with status %ld%s%.*s", status,
                     size ? ": " : "", size, size ? (const char *)download->bytes->items : "");
}

int url_fetch(const char *url, size_t max_size, const struct live_wait *wait, byte_vec *bytes,
              struct wick_error *err)
{
    if (strncasecmp(url, "http://", 7) != 0 && strncasecmp(url, "https://", 8) != 0)
        return wick_fail(err, WICK_ERR_ARGUMENT, "only http and https URLs can be read");
    struct curl curl;
    CURL *handle;
    int status = libcurl_open(&curl, &handle, err);
    if (status != WICK_OK)
        return status;

    struct download download = {.url = url, .bytes = bytes, .max_size = max_size, .wait = wait};
    const CURLcode code = perform(&curl, handle, &download);
    status = code == CURLE_OK ? check_answer(&curl, handle, &download, err)
                              : fail_transfer(&curl, handle, &download, code, err);
    curl.cleanup(handle);
    return status;
}
