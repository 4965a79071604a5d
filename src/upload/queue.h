/* queue.h: carries a spool's uploads to their destination, oldest first, and logs what goes
 * wrong.
 *
 * An upload that fails holds up the rest, since the destination is probably down. After a few
 * failures a later one is tried as a witness. If that arrives, the first gets a strike, and from
 * then on holds up nothing. Enough strikes drop it. So an outage, however long, drops nothing. */
#ifndef WICK_UPLOAD_QUEUE_H
#define WICK_UPLOAD_QUEUE_H

#include "upload/delivery.h"
#include "upload/spool/spool.h"

struct courier;

/* Uses no network. `path` is the spool's folder. */
int courier_open(const struct destination *destination, const char *path, int64_t max_bytes,
                 struct courier **courier, struct wick_error *err);
void courier_close(struct courier *courier);

/* Spools the upload, whose serialized profile is `pprof`. Rounds may go on in another thread, as
 * they may for the next two calls. */
void courier_add(struct courier *courier, const struct upload *upload, const byte_vec *pprof);

/* Counts and logs a profile that will never arrive. */
void courier_drop(struct courier *courier, const char *kind, const char *reason);

struct delivery_status courier_get_status(struct courier *courier);

struct spool *courier_spool(const struct courier *courier);

struct round {
    bool made_progress;
    bool is_blocked;        /* It stopped at a failure, so the next should come after a wait, */
    int64_t retry_after_ns; /* of at least this. */
    bool was_unreachable;
};

/* Sends until nothing is left or something fails. Blocks. */
struct round courier_make_round(struct courier *courier);

/* From any thread, if the process will exit while a round may still be under way. */
void courier_expect_exit(struct courier *courier);

#endif
