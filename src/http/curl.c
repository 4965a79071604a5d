#include "http/curl.h"

#include "base/error.h"
#include "base/library.h"
#include "base/vec.h"

static CURLcode allow_only_http(const struct curl *curl, CURL *handle)
{
#if LIBCURL_VERSION_NUM >= 0x075500
    return curl->set(handle, CURLOPT_PROTOCOLS_STR, "http,https");
#else
    return curl->set(handle, CURLOPT_PROTOCOLS, (long)(CURLPROTO_HTTP | CURLPROTO_HTTPS));
#endif
}

int libcurl_open(struct curl *curl, CURL **handle, struct wick_error *err)
{
    static const char *const sonames[] = {"libcurl.so.4", "libcurl-gnutls.so.4", NULL};
    const struct library_function functions[] = {
        {"curl_easy_init", &curl->init},           {"curl_easy_setopt", &curl->set},
        {"curl_easy_perform", &curl->perform},     {"curl_easy_getinfo", &curl->get},
        {"curl_easy_strerror", &curl->describe},   {"curl_easy_cleanup", &curl->cleanup},
        {"curl_slist_append", &curl->list_append}, {"curl_slist_free_all", &curl->list_free},
    };
    *handle = NULL;
    const int status = library_load(sonames, "libcurl4", functions, ARRAY_COUNT(functions), err);
    if (status != WICK_OK)
        return status;
    CURL *const made = curl->init();
    if (!made)
        return wick_fail_memory(err);
    if (allow_only_http(curl, made) != CURLE_OK) {
        curl->cleanup(made);
        return wick_fail(err, WICK_ERR_SYSTEM,
                         "libcurl is older than the one that wick was built with; upgrade it");
    }
    curl->set(made, CURLOPT_USERAGENT, "wick/" WICK_VERSION);
    curl->set(made, CURLOPT_NOSIGNAL, 1L);
    *handle = made;
    return WICK_OK;
}
