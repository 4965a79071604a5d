/* curl.h: libcurl, loaded on first use, so that whoever makes no request never pays for it and its
 * thirty libraries. */
#ifndef WICK_HTTP_CURL_H
#define WICK_HTTP_CURL_H

#include <curl/curl.h>
#include <wick/error.h>

/* The calls that are used. */
struct curl {
    __typeof__(&curl_easy_init) init;
    __typeof__(&curl_easy_setopt) set;
    __typeof__(&curl_easy_perform) perform;
    __typeof__(&curl_easy_getinfo) get;
    __typeof__(&curl_easy_strerror) describe;
    __typeof__(&curl_easy_cleanup) cleanup;
    __typeof__(&curl_slist_append) list_append;
    __typeof__(&curl_slist_free_all) list_free;
};

/* Gives a handle that speaks only http and https, in redirects too, and raises no signal. Before
 * libcurl 7.84, the first call must not race with another. */
int libcurl_open(struct curl *curl, CURL **handle, struct wick_error *err);

#endif
