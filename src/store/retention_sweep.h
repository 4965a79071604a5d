/* retention_sweep.h: deletes a directory's oldest profiles.
 *
 * It deletes only regular files of this user that are named as `directory_write` names them, and
 * drafts that a killed writer left. The newest of each kind stays, since an unchanged snapshot is
 * not stored again.
 *
 * Times files make room first, down to an eighth of the size, so that a full directory still has
 * those of its newest windows. None outlasts the profiles that are older than it.
 *
 * A listing remembers the total size and only the oldest few thousand files, so memory does not
 * depend on the directory. Other writers' files are noticed by the next listing.
 *
 * A clock that steps forward makes no file older: the step is believed once it has lasted for the
 * whole age. After a step back, files from the future are the first to make room. */
#ifndef WICK_STORE_RETENTION_SWEEP_H
#define WICK_STORE_RETENTION_SWEEP_H

#include "base/interner.h"
#include "store/retention.h"

struct sweep_moment {
    int64_t unix_ns, boot_ns;
};

struct stored_file {
    int64_t time_ms;
    int64_t bytes;
    uint32_t kind;
};

/* Files on one side of the present. */
struct file_queue {
    VEC(struct stored_file) oldest; /* Newest first, once listed. */
    VEC(struct stored_file) newest; /* By kind. `bytes` is 0 if the kind has none. */
};

/* Fill in the first two fields, and zero the rest. */
struct sweeper {
    struct retention_plan plan;
    const struct directory *directory;

    struct interner kinds;
    struct file_queue past, future, times;
    int64_t times_bytes;      /* The part of `bytes` in times files. */
    int64_t bytes;            /* As listed, less what has been deleted. */
    int64_t written_at_list;  /* `directory_bytes_written` then. */
    int64_t list_again_ns;    /* Since boot. */
    int64_t believed_boot_ns; /* The Unix time of boot. */
    int64_t doubted_since_ns; /* Since boot, or 0. */
    bool has_run;
};

void sweeper_run(struct sweeper *sweeper, struct sweep_moment now);

void sweeper_free(struct sweeper *sweeper);

#endif
