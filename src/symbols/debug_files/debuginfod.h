/* debuginfod.h: downloads debug files from the servers in DEBUGINFOD_URLS. One thread at a time.
 *
 * libdebuginfod cannot be stopped: from 0.192 it ignores its caller until a server answers, and
 * 0.188 caches a cancelled download as "not found", for gdb too. So it runs in a helper process,
 * `wick debuginfod`, which works on DEBUGINFOD_AT_ONCE files at a time and ends with its parent.
 * The parent only looks in the cache, and never loads the library. */
#ifndef WICK_SYMBOLS_DEBUG_FILES_DEBUGINFOD_H
#define WICK_SYMBOLS_DEBUG_FILES_DEBUGINFOD_H

#include "symbols/build_id.h"

#include <limits.h>

enum { DEBUGINFOD_AT_ONCE = 4 };

/* WICK_DEBUGINFOD_SECONDS: how long a user may be kept waiting. With 0, nothing is downloaded. */
int64_t debuginfod_limit_ns(void);

/* For the agent: from now on, only `debuginfod_wait` waits. */
void debuginfod_never_wait(void);

/* Gives the file's path in the cache. If it is not there, starts a download, unless one failed in
 * the last hour, and waits: all calls in ten minutes together, for the limit at most. */
bool debuginfod_find(const struct build_id *id, char path[static PATH_MAX]);

/* The same with no wait, for the cost of a few system calls. False for an empty id. */
bool debuginfod_has_arrived(const struct build_id *id);

/* Waits until no download is under way, or until `deadline_ns` on the monotonic clock. Returns
 * whether any has ended since the last call. A debug file may need another: name again, and repeat.
 */
bool debuginfod_wait(int64_t deadline_ns);

/* The helper's work. Its standard input is a socket that brings build ids, and takes each back when
 * it is done with. Returns only if libdebuginfod cannot be loaded. */
void debuginfod_serve(const char *cache);

#endif
