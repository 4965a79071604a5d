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

struct queue;

/* Uses no network. `path` is the spool's folder. */
int queue_open(const struct destination *destination, const char *path, int64_t max_bytes,
               struct queue **queue, struct wick_error *err);
void queue_close(struct queue *queue);

/* Spools the upload, whose serialized profile is `pprof`. Rounds may go on in another thread, as
 * they may for the next two calls. */
void queue_add(struct queue *queue, const struct upload *upload, const byte_vec *pprof);

/* Counts and logs a profile that will never arrive. */
void queue_drop(struct queue *queue, const char *kind, const char *reason);

struct delivery_status queue_get_status(struct queue *queue);

struct spool *queue_spool(const struct queue *queue);

struct round {
    bool made_progress;
    bool is_blocked;        /* It stopped at a failure, so the next should come after a wait, */
    int64_t retry_after_ns; /* of at least this. */
    bool was_unreachable;
};

/* Sends until nothing is left or something fails. Blocks. */
struct round queue_make_round(struct queue *queue);

/* From any thread, if the process will exit while a round may still be under way. */
void queue_expect_exit(struct queue *queue);

#endif
