/* crash_guard.h: keeps a spool entry that kills its reader from killing every later one.
 *
 * An entry's file counts a crash before it is parsed, and the count is cleared once it is encoded.
 * So only a death in between leaves a trace, and one while waiting for a server leaves none. */
#ifndef WICK_UPLOAD_SPOOL_CRASH_GUARD_H
#define WICK_UPLOAD_SPOOL_CRASH_GUARD_H

#include "upload/spool/entry.h"

#include <pthread.h>

enum { CRASH_GUARD_MAX_CRASHES = 3 };

/* Starts with only its lock set. */
struct crash_guard {
    pthread_mutex_t lock;
    struct spool_entry marked; /* Only its counts. */
    int fd;
    bool is_marked, has_ended;
};

/* For an entry whose header has been read. Fails with WICK_ERR_FORMAT after too many crashes. */
int crash_guard_enter(struct crash_guard *guard, const struct spool_entry *entry, int fd,
                      struct wick_error *err);

/* Before `fd` is closed or its counts are saved. Does nothing if no entry is marked. */
void crash_guard_leave(struct crash_guard *guard);

/* From any thread, before the process exits on purpose, which is no entry's fault. */
void crash_guard_end(struct crash_guard *guard);

#endif
