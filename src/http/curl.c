#include "http/curl.h"

#include "base/error.h"
#include "base/library.h"
#include "base/vec.h"

#include <pthread.h>

#define AS_ROW(name) {"curl_" #name, &curl.name},

struct libcurl curl;
static struct wick_error failure;

static void load(void)
{
    static const char *const sonames[] = {"libcurl.so.4", "libcurl-gnutls.so.4", NULL};
    const struct library_function functions[] = {LIBCURL_FUNCTIONS(AS_ROW)};
    library_load(sonames, "libcurl4", functions, ARRAY_COUNT(functions), &failure);
}

int libcurl_load(struct wick_error *err)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    return failure.code ? wick_fail(err, WICK_ERR_SYSTEM, "%s", failure.message) : WICK_OK;
}
