/* url.h: the URLs of destinations, as libcurl reads them. */
#ifndef WICK_HTTP_URL_H
#define WICK_HTTP_URL_H

#include <wick/error.h>

/* Fails with WICK_ERR_ARGUMENT, and no message, unless it is an http or https URL with no user or
 * password. Loads libcurl. */
int http_url_check(const char *url, struct wick_error *err);

/* A proxy's USER:PASSWORD as it is sent, or NULL. The caller frees it. Loads libcurl. */
char *http_url_credentials(const char *proxy);

/* Without the slashes at its end. */
int http_url_length(const char *url);

/* Adds the formatted path, unless `base` ends with it. The caller frees it. NULL if memory ran
 * out. */
char *http_url_join(const char *base, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

#endif
