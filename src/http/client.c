#include "http/client.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/no_proxy.h"
#include "base/units.h"
#include "http/curl.h"
#include "http/secrets.h"

#include <strings.h>
#include <sys/param.h>

enum { CONNECT_LIMIT_S = 10, MAX_REDIRECTS = 5, MAX_RETRY_AFTER_S = 3600 };

static const struct http_download usual_limits = {.limit_s = 15, .max_bytes = 4 << 20};

struct http_client {
    CURL *handle;
    struct http_settings settings; /* With its own copies of the secrets. */
    struct http_secrets secrets;
    struct wick_error secrets_problem;

    const struct http_download *limits;
    struct http_response response;
    bool is_too_large, was_unreachable;
    char detail[CURL_ERROR_SIZE];
};

static size_t receive(const char *piece, size_t item_size, size_t n_items, void *context)
{
    struct http_client *const client = context;
    byte_vec *const body = &client->response.body;
    const size_t size = MIN(item_size * n_items, client->limits->max_bytes - body->count);
    client->is_too_large = size < item_size * n_items;
    return vec_reserve(body, size + 1) && vec_append(body, piece, size) ? size : 0;
}

static int is_cancelled(void *context, curl_off_t to_get, curl_off_t got, curl_off_t to_send,
                        curl_off_t sent)
{
    (void)to_get, (void)got, (void)to_send, (void)sent;
    const struct http_download *const limits = ((struct http_client *)context)->limits;
    return limits->is_cancelled(limits->context);
}

static int open_handle(struct http_client *client, struct wick_error *err)
{
    CURL *const handle = client->handle = curl.easy_init();
    if (!handle)
        return wick_fail_memory(err);
#if LIBCURL_VERSION_NUM >= 0x075500
    const CURLcode code = curl.easy_setopt(handle, CURLOPT_PROTOCOLS_STR, "http,https");
#else
    const CURLcode code =
        curl.easy_setopt(handle, CURLOPT_PROTOCOLS, (long)(CURLPROTO_HTTP | CURLPROTO_HTTPS));
#endif
    if (code != CURLE_OK)
        return wick_fail(err, WICK_ERR_SYSTEM,
                         "libcurl is older than the one that wick was built with; upgrade it");
    curl.easy_setopt(handle, CURLOPT_USERAGENT, "wick/" WICK_VERSION);
    curl.easy_setopt(handle, CURLOPT_NOSIGNAL, 1L);
    curl.easy_setopt(handle, CURLOPT_CONNECTTIMEOUT, (long)CONNECT_LIMIT_S);
    curl.easy_setopt(handle, CURLOPT_MAXREDIRS, (long)MAX_REDIRECTS);
    curl.easy_setopt(handle, CURLOPT_WRITEFUNCTION, receive);
    curl.easy_setopt(handle, CURLOPT_WRITEDATA, client);
    curl.easy_setopt(handle, CURLOPT_XFERINFOFUNCTION, is_cancelled);
    curl.easy_setopt(handle, CURLOPT_XFERINFODATA, client);
    curl.easy_setopt(handle, CURLOPT_ERRORBUFFER, client->detail);
    curl.easy_setopt(handle, CURLOPT_PROXY, client->settings.proxy);
    if (!client->settings.proxy) {
        char *const direct = no_proxy_list();
        if (!direct)
            return wick_fail_memory(err);
        curl.easy_setopt(handle, CURLOPT_NOPROXY, direct);
        free(direct);
    }
    if (client->settings.ca_file) {
        curl.easy_setopt(handle, CURLOPT_CAINFO, client->settings.ca_file);
        curl.easy_setopt(handle, CURLOPT_CAPATH, NULL);
        curl.easy_setopt(handle, CURLOPT_PROXY_CAINFO, client->settings.ca_file);
    }
    return WICK_OK;
}

static bool own_text(struct secret *secret)
{
    return !secret->text || (secret->text = strdup(secret->text));
}

int http_open(const struct http_settings *settings, struct http_client **client,
              struct wick_error *err)
{
    struct http_client *const made = calloc(1, sizeof *made);
    *client = NULL;
    if (!made)
        return wick_fail_memory(err);
    made->settings = *settings;
    bool has_memory = own_text(&made->settings.basic);
    has_memory &= own_text(&made->settings.token);
    has_memory &= own_text(&made->settings.headers);
    int status = has_memory && vec_reserve(&made->response.body, 1) ? libcurl_load(err)
                                                                    : wick_fail_memory(err);
    status = status ?: http_secrets_open(&made->secrets, settings, err);
    status = status ?: open_handle(made, err);
    if (status == WICK_OK)
        *client = made;
    else
        http_close(made);
    return status;
}

void http_close(struct http_client *client)
{
    if (!client)
        return;
    if (client->handle)
        curl.easy_cleanup(client->handle);
    secret_free(client->settings.basic.text);
    secret_free(client->settings.token.text);
    secret_free(client->settings.headers.text);
    http_secrets_close(&client->secrets);
    vec_free(&client->response.body);
    free(client);
}

/* The old secrets stay in use until the files hold good ones. */
static void refresh_secrets(struct http_client *client)
{
    struct wick_error *const problem = &client->secrets_problem;
    *problem->message = '\0';
    secret_refresh(&client->settings.basic, problem);
    secret_refresh(&client->settings.token, problem);
    secret_refresh(&client->settings.headers, problem);
    struct http_secrets fresh;
    const bool is_good = http_secrets_open(&fresh, &client->settings, problem) == WICK_OK;
    http_secrets_close(is_good ? &client->secrets : &fresh);
    if (is_good)
        client->secrets = fresh;
}

static CURLcode add_header(struct curl_slist **list, const char *header)
{
    if (strpbrk(header, "\r\n"))
        return CURLE_BAD_FUNCTION_ARGUMENT;
    struct curl_slist *const longer = curl.slist_append(*list, header);
    if (!longer)
        return CURLE_OUT_OF_MEMORY;
    *list = longer;
    return CURLE_OK;
}

static CURLcode list_headers(const struct http_client *client, const struct http_request *request,
                             struct curl_slist **list)
{
    /* Or libcurl waits a second for leave to send a large body. */
    CURLcode code = add_header(list, "Expect:");
    for (size_t i = 0; code == CURLE_OK && request->headers && request->headers[i]; i++)
        code = add_header(list, request->headers[i]);
    for (size_t i = 0; request->is_authorized && i < client->secrets.headers.count; i++)
        code = code ?: add_header(list, client->secrets.headers.items[i]);
    return code;
}

static CURLcode perform(struct http_client *client, const struct http_request *request)
{
    CURL *const handle = client->handle;
    const struct http_download *const limits = client->limits = request->download ?: &usual_limits;
    curl.easy_setopt(handle, CURLOPT_TIMEOUT, limits->limit_s);
    curl.easy_setopt(handle, CURLOPT_NOPROGRESS, (long)!limits->is_cancelled);
    curl.easy_setopt(handle, CURLOPT_FOLLOWLOCATION, (long)(request->download != NULL));
    curl.easy_setopt(handle, CURLOPT_MAXFILESIZE_LARGE, (curl_off_t)limits->max_bytes);
    curl.easy_setopt(handle, CURLOPT_HTTPGET, 1L);
    if (strcmp(request->method, "HEAD") == 0) {
        curl.easy_setopt(handle, CURLOPT_NOBODY, 1L);
    } else if (strcmp(request->method, "GET") != 0) {
        curl.easy_setopt(handle, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)request->size);
        curl.easy_setopt(handle, CURLOPT_POSTFIELDS, request->body ? request->body : "");
    }
    struct curl_slist *headers = NULL;
    CURLcode code = list_headers(client, request, &headers);
    code = code ?: curl.easy_setopt(handle, CURLOPT_CUSTOMREQUEST, request->method);
    code = code ?: curl.easy_setopt(handle, CURLOPT_URL, request->url);
    code = code ?: curl.easy_setopt(handle, CURLOPT_HTTPHEADER, headers);
    code = code ?: curl.easy_perform(handle);
    curl.easy_setopt(handle, CURLOPT_HTTPHEADER, NULL);
    curl.slist_free_all(headers);
    return code;
}

static void explain_failure(struct http_client *client, const struct http_request *request,
                            CURLcode code)
{
    struct wick_error *const failure = &client->response.failure;
    long error = 0;
    double seconds = 0;
    curl.easy_getinfo(client->handle, CURLINFO_OS_ERRNO, &error);
    curl.easy_getinfo(client->handle, CURLINFO_TOTAL_TIME, &seconds);
    const bool is_distrusted = code == CURLE_PEER_FAILED_VERIFICATION;
    client->was_unreachable = is_distrusted || code == CURLE_COULDNT_CONNECT ||
                              code == CURLE_COULDNT_RESOLVE_HOST ||
                              code == CURLE_COULDNT_RESOLVE_PROXY;
    /* libcurl's detail may quote a proxy's password, or a URL's. */
    const bool has_safe_detail =
        *client->detail && !strchr(client->detail, '@') && !strpbrk(request->url, "@?") &&
        code != CURLE_COULDNT_RESOLVE_PROXY && code != CURLE_UNSUPPORTED_PROTOCOL;
    if (client->is_too_large || code == CURLE_FILESIZE_EXCEEDED)
        error_set(failure, WICK_ERR_LIMIT, "larger than the limit of %s",
                  units_format((int64_t)client->limits->max_bytes, "bytes").text);
    else if (code == CURLE_OPERATION_TIMEDOUT)
        error_set(failure, WICK_ERR_LIMIT, "timed out after %.0f s", seconds);
    else if (code == CURLE_ABORTED_BY_CALLBACK)
        error_set(failure, WICK_ERR_SYSTEM, "cancelled");
    else if (code == CURLE_WRITE_ERROR)
        error_set(failure, WICK_ERR_MEMORY, "out of memory");
    else if (code == CURLE_COULDNT_CONNECT && error != 0)
        error_set(failure, WICK_ERR_SYSTEM, "cannot connect: %s", strerror((int)error));
    else
        error_set(failure, WICK_ERR_SYSTEM, "%.200s%s",
                  has_safe_detail ? client->detail : curl.easy_strerror(code),
                  is_distrusted && !request->download ? " (for a private authority, use --ca-file)"
                                                      : "");
    http_secrets_mask(&client->secrets, failure->message, strlen(failure->message));
}

static void mask_body(struct http_client *client, const struct http_request *request)
{
    static const char authorization[] = "Authorization: Bearer ";
    char *const body = (char *)client->response.body.items;
    const size_t size = client->response.body.count;
    const bool is_success = client->response.status / 100 == 2;
    if (request->is_authorized || !is_success)
        http_secrets_mask(&client->secrets, body, size);
    if (is_success) /* A token that is granted may look like the secret that earned it. */
        return;
    if (request->secret)
        http_mask(request->secret, body, size);
    for (size_t i = 0; request->headers && request->headers[i]; i++)
        if (strncasecmp(request->headers[i], authorization, sizeof authorization - 1) == 0)
            http_mask(request->headers[i] + sizeof authorization - 1, body, size);
}

const struct http_response *http_send(struct http_client *client,
                                      const struct http_request *request)
{
    struct http_response *const response = &client->response;
    *response = (struct http_response){.body = response->body};
    response->body.count = 0;
    client->is_too_large = client->was_unreachable = false;
    client->detail[0] = '\0';
    if (request->is_authorized)
        refresh_secrets(client);

    const CURLcode code = perform(client, request);
    response->body.items[response->body.count] = '\0';
    /* A status is an answer even if the body broke off: sending again could count twice. */
    if (code != CURLE_BAD_FUNCTION_ARGUMENT && code != CURLE_OUT_OF_MEMORY)
        curl.easy_getinfo(client->handle, CURLINFO_RESPONSE_CODE, &response->status);
    if (code != CURLE_OK || response->status < HTTP_OK)
        explain_failure(client, request, code);
    if (response->status < HTTP_OK) {
        response->status = 0;
        return response;
    }
    curl_off_t wait_s = 0;
    curl.easy_getinfo(client->handle, CURLINFO_RETRY_AFTER, &wait_s);
    response->retry_after_ns = MAX(0, MIN(wait_s, MAX_RETRY_AFTER_S)) * NS_PER_SECOND;
    const char *type = NULL;
    curl.easy_getinfo(client->handle, CURLINFO_CONTENT_TYPE, &type);
    response->is_plain_text = type && strncasecmp(type, "text/plain", strlen("text/plain")) == 0;
    mask_body(client, request);
    return response;
}

byte_vec http_take_body(struct http_client *client)
{
    const byte_vec body = client->response.body;
    client->response.body = (byte_vec){0};
    return body;
}

const char *http_secrets_problem(const struct http_client *client)
{
    return client->secrets_problem.message;
}

bool http_was_unreachable(const struct http_client *client)
{
    return client->was_unreachable;
}
