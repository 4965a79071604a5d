#include "http/secrets.h"

#include "base/base64.h"
#include "base/error.h"
#include "base/text.h"
#include "base/utf8.h"
#include "http/url.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <strings.h>
#include <sys/param.h>

/* Only the start of an answer is ever quoted. */
enum { MASKED_RUN = 8, MIN_MASKED = 3, MAX_MASKED_BYTES = 64 * 1024 };

__attribute__((format(printf, 2, 3))) static bool add(owned_texts *texts, const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    const int size = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (size < 0)
        return false;
    if (vec_push(texts, text))
        return true;
    free(text);
    return false;
}

static bool has_control(const char *text, size_t size)
{
    for (size_t i = 0; i < size; i++)
        if (iscntrl((unsigned char)text[i]) && text[i] != '\t')
            return true;
    return false;
}

/* Leaves the form that goes on the wire last among the values. */
static bool hide_password(struct http_secrets *secrets, const char *pair)
{
    const char *const colon = strchr(pair, ':');
    char *const encoded = base64_encode(pair, strlen(pair));
    const bool added = encoded &&
                       add(&secrets->values, "%s", colon && colon[1] ? colon + 1 : pair) &&
                       add(&secrets->values, "%s", encoded);
    free(encoded);
    return added;
}

static bool hide_proxy_password(struct http_secrets *secrets, const char *proxy)
{
    char *const pair = http_url_credentials(proxy);
    const bool added = !pair || hide_password(secrets, pair);
    free(pair);
    return added;
}

static int add_authorization(struct http_secrets *secrets, const struct http_settings *settings,
                             struct wick_error *err)
{
    const char *const given = settings->basic.text ? settings->basic.text : settings->token.text;
    if (!given)
        return WICK_OK;
    if (settings->basic.text && settings->token.text)
        return wick_fail(err, WICK_ERR_ARGUMENT, "give a token or a password, not both");
    if (has_control(given, strlen(given)))
        return wick_fail(err, WICK_ERR_ARGUMENT, "the token or password must be one line of text");
    if (settings->basic.text && !strchr(given, ':'))
        return wick_fail(err, WICK_ERR_ARGUMENT, "Basic auth takes USER:PASSWORD");
    if (!(settings->basic.text ? hide_password(secrets, given)
                               : add(&secrets->values, "%s", given)) ||
        !add(&secrets->headers, "Authorization: %s %s", settings->basic.text ? "Basic" : "Bearer",
             secrets->values.items[secrets->values.count - 1]))
        return wick_fail_memory(err);
    return WICK_OK;
}

/* Whether the header would change how the request is framed, or clash with another. */
static bool is_taken(const char *line, const struct http_settings *settings)
{
    static const char *const names[] = {
        "Content-Length:", "Content-Type:", "Content-Encoding:", "Transfer-Encoding:"};
    for (size_t i = 0; i < ARRAY_COUNT(names); i++)
        if (strncasecmp(line, names[i], strlen(names[i])) == 0)
            return true;
    return (settings->basic.text || settings->token.text) &&
           strncasecmp(line, "Authorization:", 14) == 0;
}

static int add_line(struct http_secrets *secrets, const struct http_settings *settings,
                    const char *line, size_t size, struct wick_error *err)
{
    size_t name_size = 0;
    while (name_size < size &&
           (isalnum((unsigned char)line[name_size]) || strchr("-_.", line[name_size])))
        name_size++;
    const size_t value_at =
        name_size < size ? name_size + 1 + strspn(line + name_size + 1, " \t") : size;
    if (name_size == 0 || line[name_size] != ':' || value_at >= size || has_control(line, size))
        return wick_fail(err, WICK_ERR_ARGUMENT, "it is not 'Name: value'");
    if (is_taken(line, settings))
        return wick_fail(err, WICK_ERR_ARGUMENT, "wick sets %.*s itself", (int)name_size, line);
    if (!add(&secrets->headers, "%.*s", (int)size, line) ||
        !add(&secrets->values, "%.*s", (int)(size - value_at), line + value_at))
        return wick_fail_memory(err);
    return WICK_OK;
}

static int add_lines(struct http_secrets *secrets, const struct http_settings *settings,
                     struct wick_error *err)
{
    const char *line = settings->headers.text;
    if (line && text_starts_with(line, UTF8_BOM))
        line += strlen(UTF8_BOM);
    for (size_t number = 1; line && *line; number++) {
        const char *const end = line + strcspn(line, "\r\n");
        size_t size = (size_t)(end - line);
        while (size > 0 && isspace((unsigned char)line[size - 1]))
            size--;
        const int status = size ? add_line(secrets, settings, line, size, err) : WICK_OK;
        if (status != WICK_OK) {
            error_prefix(err, "line %zu of the headers", number);
            return status;
        }
        line = end + (text_starts_with(end, "\r\n") ? 2 : *end != '\0');
    }
    return WICK_OK;
}

int http_secrets_open(struct http_secrets *secrets, const struct http_settings *settings,
                      struct wick_error *err)
{
    static const char *const variables[] = {"http_proxy", "https_proxy", "HTTPS_PROXY", "all_proxy",
                                            "ALL_PROXY"};
    *secrets = (struct http_secrets){0};
    bool added = hide_proxy_password(secrets, settings->proxy);
    for (size_t i = 0; added && i < ARRAY_COUNT(variables); i++)
        added = hide_proxy_password(secrets, getenv(variables[i]));
    if (!added)
        return wick_fail_memory(err);
    return add_authorization(secrets, settings, err) ?: add_lines(secrets, settings, err);
}

static void free_texts(owned_texts *texts)
{
    vec_for_each (text, texts)
        free(*text);
    vec_free(texts);
}

void http_secrets_close(struct http_secrets *secrets)
{
    free_texts(&secrets->headers);
    free_texts(&secrets->values);
}

void http_mask(const char *secret, char *text, size_t size)
{
    const size_t secret_size = strlen(secret);
    const size_t run = MIN(secret_size, MASKED_RUN);
    size = MIN(size, MAX_MASKED_BYTES);
    for (size_t at = 0; run >= MIN_MASKED && at + run <= size; at++) {
        size_t length = run;
        if (!memmem(secret, secret_size, text + at, length))
            continue;
        while (at + length < size && memmem(secret, secret_size, text + at + length + 1 - run, run))
            length++;
        memset(text + at, '*', length);
        at += length - 1;
    }
}

void http_secrets_mask(const struct http_secrets *secrets, char *text, size_t size)
{
    vec_for_each (value, &secrets->values)
        http_mask(*value, text, size);
}
