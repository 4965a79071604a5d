/* queue.h: one destination's uploads, which go from its spool oldest first. Logs what goes wrong.
 *
 * An upload that fails holds up the rest, since the destination is probably down. After a few
 * failures a later one is tried. If that arrives, the first gets a strike, and from then on holds
 * up nothing. Enough strikes drop it. So an outage or a wrong password, however long, drops
 * nothing. */
#ifndef WICK_UPLOAD_QUEUE_H
#define WICK_UPLOAD_QUEUE_H

#include "upload/delivery.h"

/* An entry of version 1 is set aside after so many deaths in a row while it was being encoded. */
enum { QUEUE_MAX_CRASHES = 3 };

struct queue;

/* Uses no network. `path`, `max_bytes` and `must_open` are for `spool_open`. */
int queue_open(const struct destination *destination, const char *path, int64_t max_bytes,
               bool must_open, struct queue **queue, struct wick_error *err);
void queue_close(struct queue *queue);

/* Encodes and spools the upload, if the destination takes its kind. Rounds may go on in another
 * thread. */
void queue_add(struct queue *queue, const struct upload *upload);

/* From any thread. Never waits for the disk or the network. */
struct delivery_status queue_get_status(struct queue *queue);

struct round {
    bool made_progress;
    bool is_blocked;        /* It stopped at a failure, so the next should come after a wait, */
    int64_t retry_after_ns; /* of at least this. */
    bool is_shut_out;       /* The destination is not there, or denies access. */
    bool met_other_sender;  /* Another process holds an entry, and may be dying. */
};

/* Sends until nothing is left or something fails. Blocks. */
struct round queue_make_round(struct queue *queue);

/* From any thread, if the process will exit while a round may still be under way. Logs what was
 * dropped and what is left. */
void queue_finish(struct queue *queue);

#endif
