/* debuginfod.h: downloads debug files from the servers in DEBUGINFOD_URLS.
 * The client library, and libcurl with it, is loaded only when that variable is set. */
#ifndef WICK_SYMBOLS_DEBUGINFOD_H
#define WICK_SYMBOLS_DEBUGINFOD_H

#include "symbols/build_id.h"

/* Returns the path of the file in the client's cache, which the caller frees; or NULL.
 * All calls in a ten-minute period together wait WICK_DEBUGINFOD_SECONDS (default 10) at most.
 * After that, only the cache answers. */
char *debuginfod_fetch(const struct build_id *id);

#endif
