#include "http/client.h"

#include "base/clock.h"
#include "base/error.h"
#include "http/curl.h"
#include "http/secrets.h"

#include <stdio.h>
#include <strings.h>
#include <sys/param.h>

enum { MAX_BODY_BYTES = 4 << 20, MAX_RETRY_AFTER_S = 3600 };

struct http_client {
    struct curl curl;
    CURL *handle;
    struct http_secrets secrets;
    struct http_response response;
    bool was_unreachable;
    char detail[CURL_ERROR_SIZE];
};

static size_t receive(const char *piece, size_t item_size, size_t n_items, void *context)
{
    struct http_client *const client = context;
    byte_vec *const body = &client->response.body;
    const size_t size = MIN(item_size * n_items, MAX_BODY_BYTES - body->count);
    return vec_reserve(body, size + 1) && vec_append(body, piece, size) ? size : 0;
}

int http_open(const struct http_settings *settings, struct http_client **client,
              struct wick_error *err)
{
    struct http_client *const made = calloc(1, sizeof *made);
    *client = NULL;
    if (!made || !vec_reserve(&made->response.body, 1)) {
        free(made);
        return wick_fail_memory(err);
    }
    int status = http_secrets_open(&made->secrets, settings, err);
    if (status == WICK_OK)
        status = libcurl_open(&made->curl, &made->handle, err);
    if (status != WICK_OK) {
        http_close(made);
        return status;
    }
    const struct curl *const curl = &made->curl;
    curl->set(made->handle, CURLOPT_TIMEOUT, (long)HTTP_LIMIT_S);
    curl->set(made->handle, CURLOPT_WRITEFUNCTION, receive);
    curl->set(made->handle, CURLOPT_WRITEDATA, made);
    curl->set(made->handle, CURLOPT_ERRORBUFFER, made->detail);
    if (settings->proxy)
        curl->set(made->handle, CURLOPT_PROXY, settings->proxy);
    if (settings->ca_file) {
        curl->set(made->handle, CURLOPT_CAINFO, settings->ca_file);
        curl->set(made->handle, CURLOPT_CAPATH, NULL);
        curl->set(made->handle, CURLOPT_PROXY_CAINFO, settings->ca_file);
    }
    *client = made;
    return WICK_OK;
}

void http_close(struct http_client *client)
{
    if (!client)
        return;
    if (client->handle)
        client->curl.cleanup(client->handle);
    http_secrets_close(&client->secrets);
    vec_free(&client->response.body);
    free(client);
}

static CURLcode add_header(const struct curl *curl, struct curl_slist **list, const char *header)
{
    if (strpbrk(header, "\r\n"))
        return CURLE_BAD_FUNCTION_ARGUMENT;
    struct curl_slist *const longer = curl->list_append(*list, header);
    if (!longer)
        return CURLE_OUT_OF_MEMORY;
    *list = longer;
    return CURLE_OK;
}

static CURLcode list_headers(const struct http_client *client, const struct http_request *request,
                             struct curl_slist **list)
{
    /* Or libcurl waits a second for leave to send a large body. */
    CURLcode code = add_header(&client->curl, list, "Expect:");
    for (size_t i = 0; code == CURLE_OK && request->headers && request->headers[i]; i++)
        code = add_header(&client->curl, list, request->headers[i]);
    for (size_t i = 0; request->is_authorized && i < client->secrets.headers.count; i++)
        code = code ?: add_header(&client->curl, list, client->secrets.headers.items[i]);
    return code;
}

static CURLcode perform(struct http_client *client, const struct http_request *request)
{
    const struct curl *const curl = &client->curl;
    CURL *const handle = client->handle;
    curl->set(handle, CURLOPT_HTTPGET, 1L);
    if (strcmp(request->method, "HEAD") == 0) {
        curl->set(handle, CURLOPT_NOBODY, 1L);
    } else if (strcmp(request->method, "GET") != 0) {
        curl->set(handle, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)request->size);
        curl->set(handle, CURLOPT_POSTFIELDS, request->body ? request->body : "");
    }
    struct curl_slist *headers = NULL;
    CURLcode code = list_headers(client, request, &headers);
    code = code ?: curl->set(handle, CURLOPT_CUSTOMREQUEST, request->method);
    code = code ?: curl->set(handle, CURLOPT_URL, request->url);
    code = code ?: curl->set(handle, CURLOPT_HTTPHEADER, headers);
    code = code ?: curl->perform(handle);
    curl->set(handle, CURLOPT_HTTPHEADER, NULL);
    curl->list_free(headers);
    return code;
}

static void explain_failure(struct http_client *client, CURLcode code)
{
    char *const failure = client->response.failure;
    const size_t size = sizeof client->response.failure;
    long error = 0;
    client->curl.get(client->handle, CURLINFO_OS_ERRNO, &error);
    const bool is_distrusted = code == CURLE_PEER_FAILED_VERIFICATION;
    client->was_unreachable = is_distrusted || code == CURLE_COULDNT_CONNECT ||
                              code == CURLE_COULDNT_RESOLVE_HOST ||
                              code == CURLE_COULDNT_RESOLVE_PROXY;
    if (code == CURLE_OPERATION_TIMEDOUT)
        snprintf(failure, size, "no answer within %d s", HTTP_LIMIT_S);
    else if (code == CURLE_COULDNT_CONNECT && error != 0)
        snprintf(failure, size, "cannot connect: %s", strerror((int)error));
    else if (code == CURLE_COULDNT_RESOLVE_PROXY || code == CURLE_UNSUPPORTED_PROTOCOL ||
             strchr(client->detail, '@')) /* The detail may quote a proxy's password. */
        snprintf(failure, size, "%s", client->curl.describe(code));
    else
        snprintf(failure, size, "%.200s%s",
                 *client->detail ? client->detail : client->curl.describe(code),
                 is_distrusted ? " (for a private authority, use --ca-file)" : "");
    http_secrets_mask(&client->secrets, failure, strlen(failure));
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
    client->was_unreachable = false;
    client->detail[0] = '\0';

    const CURLcode code = perform(client, request);
    response->body.items[response->body.count] = '\0';
    /* A status is an answer even if the body broke off: sending again could count twice. */
    if (code != CURLE_BAD_FUNCTION_ARGUMENT && code != CURLE_OUT_OF_MEMORY)
        client->curl.get(client->handle, CURLINFO_RESPONSE_CODE, &response->status);
    if (response->status < 200) {
        response->status = 0;
        explain_failure(client, code);
        return response;
    }
    curl_off_t wait_s = 0;
    client->curl.get(client->handle, CURLINFO_RETRY_AFTER, &wait_s);
    response->retry_after_ns = MAX(0, MIN(wait_s, MAX_RETRY_AFTER_S)) * NS_PER_SECOND;
    mask_body(client, request);
    return response;
}

bool http_was_unreachable(const struct http_client *client)
{
    return client->was_unreachable;
}
