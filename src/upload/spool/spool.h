/* spool.h: a bounded, private folder of files that wait their turn.
 *
 * A file is named TIME-NUMBER-SIZE.upload, so a listing gives order and size, and appears whole and
 * synced or not at all. Whoever works on one holds a flock on it, so processes can share the
 * folder. While the disk takes no more, a few files are held in memory instead. Any thread may make
 * any call. */
#ifndef WICK_UPLOAD_SPOOL_SPOOL_H
#define WICK_UPLOAD_SPOOL_SPOOL_H

#include "base/file.h"

#include <wick/error.h>

struct spool;

struct spool_name {
    char text[72];
};

typedef VEC(struct spool_name) spool_names;

struct spool_totals {
    uint64_t n_files, bytes; /* Waiting, as of the last listing and this process's changes. */
    uint64_t n_in_memory;    /* Of those. */
    uint64_t n_evicted;      /* By this process, for room. */
};

/* Creates the folder and its parents, and proves that it is the user's own and can be written.
 * With `must_open`, one that cannot is taken for a full disk. */
int spool_open(const char *path, int64_t max_bytes, bool must_open, struct spool **spool,
               struct wick_error *err);

/* Removes the folder if it is empty. Whoever shares it makes it again when it is needed. */
void spool_tidy(const struct spool *spool);
void spool_close(struct spool *spool);

const char *spool_path(const struct spool *spool);

/* Never waits for the disk. */
struct spool_totals spool_get_totals(struct spool *spool);

/* Evicts the oldest files if there is no room. `disk_error` gets errno if the file could not go to
 * disk, else 0. */
int spool_add(struct spool *spool, const byte_vec *bytes, int *disk_error, struct wick_error *err);

/* Replaces `names` with what waits, oldest first. Returns false with errno set. */
bool spool_list(struct spool *spool, spool_names *names);

/* Gives a descriptor to close, or -1 with errno set: ENOENT if the file has gone, and EWOULDBLOCK
 * if another has claimed it. */
int spool_claim(struct spool *spool, const struct spool_name *name);

/* For a claimed file. One that is set aside gets ".damaged" on its name, and is evicted in its
 * turn. Both return false with errno set. */
bool spool_remove(struct spool *spool, const struct spool_name *name);
bool spool_set_aside(struct spool *spool, const struct spool_name *name);

/* Makes the removals so far outlast a power cut. */
void spool_sync(const struct spool *spool);

#endif
