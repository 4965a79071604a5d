/* url.h: fetches a profile over HTTP. */
#ifndef WICK_INPUT_URL_H
#define WICK_INPUT_URL_H

#include "base/file.h"
#include "input/live.h"

#include <wick/error.h>

/* Whether it starts with SCHEME://, for any scheme. */
bool url_is(const char *name);

/* A copy to free that is safe to print: the user, the password and any query but `seconds=N` are
 * left out. NULL if memory ran out. */
char *url_redact(const char *url);

/* How long a fetch may take: two minutes more than its `seconds=N` asks for. */
long url_time_limit_s(const char *url);

/* Fills `bytes`, which starts empty. Takes http and https only, in redirects too. Errors never
 * quote the URL. `wait` may be NULL, and is polled at least once a second. The caller frees `bytes`
 * either way. */
int url_fetch(const char *url, size_t max_size, const struct live_wait *wait, byte_vec *bytes,
              struct wick_error *err);

#endif
