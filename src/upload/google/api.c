#include "upload/google/api.h"

#include "base/clock.h"

#include <jansson.h>
#include <sys/param.h>

#define GRANT "grant_type=urn%3Aietf%3Aparams%3Aoauth%3Agrant-type%3Ajwt-bearer&assertion="

enum {
    RENEW_EARLY_S = 60,
    MAX_TOKEN_LIFE_S = 3600,
    MAX_RETRY_DELAY_S = 24 * 3600,
    QUOTA_WAIT_S = 60, /* Quotas are by the minute and by the day. */
};

int google_account_open(struct google_account *account, const char *key_file,
                        struct wick_error *err)
{
    *account = (struct google_account){.key_file = key_file};
    return google_key_read(key_file, &account->key, err);
}

static void forget_token(struct google_account *account)
{
    free(account->token);
    account->token = NULL;
}

void google_account_close(struct google_account *account)
{
    forget_token(account);
    google_key_free(&account->key);
}

static json_t *parse_body(const struct http_response *response)
{
    return json_loadb((const char *)response->body.items, response->body.count, 0, NULL);
}

static const char *text_of(const json_t *object, const char *key)
{
    const char *const text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

/* Of a protobuf duration, such as "1.5s". 0 for anything else. */
static int64_t parse_delay_ns(const char *text)
{
    const size_t size = strspn(text, "0123456789.");
    if (strcmp(text + size, "s") != 0)
        return 0;
    json_t *const number = json_loadb(text, size, JSON_DECODE_ANY | JSON_DECODE_INT_AS_REAL, NULL);
    const double seconds = json_number_value(number);
    json_decref(number);
    return (int64_t)(MIN(seconds, MAX_RETRY_DELAY_S) * (double)NS_PER_SECOND);
}

struct verdict google_verdict(const struct http_response *response)
{
    struct verdict verdict = verdict_of_response(response);
    if (verdict.kind == VERDICT_DELIVERED || response->status == 0)
        return verdict;

    /* The APIs give an object, and the token server a string. */
    json_t *const body = parse_body(response);
    const json_t *const error = json_object_get(body, "error");
    const bool is_api = json_is_object(error);
    const char *const code = is_api ? text_of(error, "status") : text_of(body, "error");
    const char *const message =
        is_api ? text_of(error, "message") : text_of(body, "error_description");
    if (*code || *message)
        snprintf(verdict.reason, sizeof verdict.reason, "status %ld%s%s%s%s", response->status,
                 *code ? ": " : "", code, *message ? ": " : "", message);

    const json_t *const details = json_object_get(error, "details");
    for (size_t i = 0; i < json_array_size(details); i++) {
        const int64_t delay_ns = parse_delay_ns(text_of(json_array_get(details, i), "retryDelay"));
        verdict.retry_after_ns = MAX(verdict.retry_after_ns, delay_ns);
        if (delay_ns > 0)
            verdict.kind = VERDICT_RETRY;
    }
    if (response->status == HTTP_CONFLICT && strcmp(code, "ABORTED") == 0)
        verdict.kind = VERDICT_RETRY;
    if (verdict.kind == VERDICT_RETRY && verdict.retry_after_ns == 0 &&
        (response->status == HTTP_TOO_MANY || response->status == HTTP_CONFLICT))
        verdict.retry_after_ns = QUOTA_WAIT_S * NS_PER_SECOND;
    json_decref(body);
    return verdict;
}

/* Whether it can go in a header. */
static bool is_token(const char *text)
{
    for (const char *at = text; *at; at++)
        if (*at <= ' ' || *at > '~')
            return false;
    return *text != '\0';
}

static bool keep_token(struct google_account *account, const struct http_response *response,
                       int64_t asked_at_ns)
{
    json_t *const body = parse_body(response);
    const char *const token = text_of(body, "access_token");
    const json_t *const expiry = json_object_get(body, "expires_in");
    const double stated_s = json_is_number(expiry) ? json_number_value(expiry) : MAX_TOKEN_LIFE_S;
    const double life_s = MAX(0, MIN(stated_s, MAX_TOKEN_LIFE_S));
    const double use_s = life_s - MIN(RENEW_EARLY_S, life_s / 2);
    account->renew_at_ns = asked_at_ns + (int64_t)(use_s * (double)NS_PER_SECOND);
    account->token = is_token(token) ? strdup(token) : NULL;
    json_decref(body);
    return account->token != NULL;
}

/* An agent outlives keys. The old one stays in use while the file is missing or half written. */
static void follow_rotation(struct google_account *account)
{
    struct google_key key;
    if (secret_can_be_reread(account->key_file) &&
        google_key_read(account->key_file, &key, NULL) == WICK_OK) {
        google_key_free(&account->key);
        account->key = key;
    }
}

static struct verdict fetch_token(struct google_account *account, struct http_client *client)
{
    static const char *const headers[] = {"Content-Type: application/x-www-form-urlencoded", NULL};
    forget_token(account);
    follow_rotation(account);
    char *const assertion = google_key_assertion(&account->key, time(NULL));
    char *form;
    if (!assertion || asprintf(&form, "%s%s", GRANT, assertion) < 0) {
        free(assertion);
        return (struct verdict){VERDICT_RETRY, 0, "cannot sign the request for a token"};
    }
    const int64_t asked_at_ns = clock_ns(CLOCK_BOOTTIME);
    const struct http_request request = {.method = "POST",
                                         .url = google_token_uri(account->key.token_uri),
                                         .headers = headers,
                                         .body = form,
                                         .size = strlen(form),
                                         .secret = assertion};
    const struct http_response *const response = http_send(client, &request);
    struct verdict answer = google_verdict(response);
    free(form);
    free(assertion);
    if (answer.kind == VERDICT_DELIVERED && !keep_token(account, response, asked_at_ns))
        answer = (struct verdict){VERDICT_RETRY, 0, "the answer has no usable \"access_token\""};
    /* A revoked key gets a 400, which is no fault of the profile. */
    struct verdict verdict = {answer.kind == VERDICT_REFUSED ? VERDICT_DENIED : answer.kind,
                              answer.retry_after_ns, ""};
    verdict_append(&verdict, "asking for a token: %s", answer.reason);
    return verdict;
}

static struct verdict post_with_token(struct google_account *account, struct http_client *client,
                                      const char *url, const byte_vec *body)
{
    char *authorization;
    if (asprintf(&authorization, "Authorization: Bearer %s", account->token) < 0)
        return (struct verdict){VERDICT_RETRY, 0, "out of memory"};
    const char *const headers[] = {"Content-Type: application/json", authorization, NULL};
    const struct http_request request = {
        .method = "POST", .url = url, .headers = headers, .body = body->items, .size = body->count};
    const struct http_response *const response = http_send(client, &request);
    free(authorization);
    const struct verdict verdict = google_verdict(response);
    if (response->status == HTTP_UNAUTHORIZED)
        forget_token(account);
    else if (verdict.kind == VERDICT_DENIED) /* The key may be replaced by one with more rights. */
        account->renew_at_ns = 0;
    return verdict;
}

struct verdict google_post_json(struct google_account *account, struct http_client *client,
                                const char *url, const byte_vec *body)
{
    struct verdict verdict;
    /* A token can be revoked early, so only a second 401 counts. */
    for (int attempt = 0; attempt < 2; attempt++) {
        if (!account->token || clock_ns(CLOCK_BOOTTIME) >= account->renew_at_ns) {
            verdict = fetch_token(account, client);
            if (!account->token)
                break;
        }
        verdict = post_with_token(account, client, url, body);
        if (account->token)
            break;
    }
    return verdict;
}
