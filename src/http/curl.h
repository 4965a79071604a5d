/* curl.h: libcurl, loaded on first use, so that whoever makes no request never pays for it and its
 * thirty libraries. After `libcurl_load`, `curl.easy_init` is curl_easy_init, and so on. */
#ifndef WICK_HTTP_CURL_H
#define WICK_HTTP_CURL_H

#include <curl/curl.h>
#include <wick/error.h>

// clang-format off
#define LIBCURL_FUNCTIONS(X)                                                                      \
    X(easy_cleanup) X(easy_getinfo) X(easy_init) X(easy_perform) X(easy_setopt) X(easy_strerror)  \
    X(free) X(slist_append) X(slist_free_all) X(url) X(url_cleanup) X(url_get) X(url_set)
// clang-format on
#define LIBCURL_POINTER(name) __typeof__(curl_##name) *(name);

extern struct libcurl {
    LIBCURL_FUNCTIONS(LIBCURL_POINTER)
} curl;

int libcurl_load(struct wick_error *err);

#endif
