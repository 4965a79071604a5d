#include "upload/queue.h"

#include "base/error.h"
#include "base/interner.h"
#include "profile/model.h"
#include "store/log.h"
#include "upload/sender.h"
#include "upload/spool/entry.h"
#include "upload/spool/path.h"
#include "upload/spool/spool.h"

#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/param.h>
#include <unistd.h>

enum { FAILURES_BEFORE_PASSING = 5, MAX_STRIKES = 10 };

struct queue {
    const char *name;
    char *identity;
    struct spool *spool;
    struct sender sender;

    pthread_mutex_t encoder_lock;
    bool is_exiting;

    /* The adding thread's. */
    bool is_off_disk;

    /* The thread's that makes rounds. */
    struct interner left_alone; /* Names of files that must not be tried again. */
    struct spool_name blocker;
    unsigned n_blocker_failures;
    bool is_in_trouble;

    pthread_mutex_t lock; /* For the status. */
    struct delivery_status status;
};

struct claim {
    const struct spool_name *name;
    int fd;
    bool is_held_elsewhere;
    struct spool_entry entry;
};

/* What became of one file. */
struct attempt {
    enum { ATTEMPT_SKIPPED, ATTEMPT_ARRIVED, ATTEMPT_REFUSED, ATTEMPT_FAILED } outcome;
    bool has_strikes, was_denied;
};

int queue_open(const struct destination *destination, const char *path, int64_t max_bytes,
               bool must_open, struct queue **queue, struct wick_error *err)
{
    struct queue *const made = malloc(sizeof *made);
    *queue = NULL;
    if (!made)
        return wick_fail_memory(err);
    *made = (struct queue){.name = destination->exporter->name,
                           .identity = spool_identity(destination),
                           .encoder_lock = PTHREAD_MUTEX_INITIALIZER,
                           .lock = PTHREAD_MUTEX_INITIALIZER,
                           .status = {.name = destination->exporter->name}};
    int status =
        made->identity ? sender_open(&made->sender, destination, err) : wick_fail_memory(err);
    status = status ?: spool_open(path, max_bytes, must_open, &made->spool, err);
    if (status == WICK_OK)
        *queue = made;
    else
        queue_close(made);
    return status;
}

void queue_close(struct queue *queue)
{
    if (!queue)
        return;
    if (queue->spool)
        spool_tidy(queue->spool);
    spool_close(queue->spool);
    sender_close(&queue->sender);
    interner_free(&queue->left_alone);
    free(queue->identity);
    free(queue);
}

/* `reason` may be NULL. */
static void count(struct queue *queue, uint64_t *counter, const char *reason)
{
    pthread_mutex_lock(&queue->lock);
    ++*counter;
    if (reason)
        snprintf(queue->status.last_failure, sizeof queue->status.last_failure, "%.511s", reason);
    pthread_mutex_unlock(&queue->lock);
}

/* Counts and logs a profile that will never arrive. */
static void drop(struct queue *queue, const char *kind, const char *reason)
{
    count(queue, &queue->status.n_dropped, reason);
    log_line("%s: dropped a %s profile: %s", queue->name, kind, reason);
}

/* With the encoder's lock held. */
static int encode(struct queue *queue, const struct upload *upload, upload_parts *parts,
                  struct wick_error *err)
{
    return profile_is_sound(upload->profile)
               ? queue->sender.exporter->encode(queue->sender.state, upload, parts, err)
               : wick_fail_memory(err);
}

void queue_add(struct queue *queue, const struct upload *upload)
{
    if (!sender_takes(&queue->sender, upload->kind))
        return;
    const uint64_t n_evicted = spool_get_totals(queue->spool).n_evicted;
    struct wick_error err;
    upload_parts parts = {0};
    byte_vec content = {0}, bytes = {0};
    int disk_error = 0;
    pthread_mutex_lock(&queue->encoder_lock);
    int status = encode(queue, upload, &parts, &err);
    pthread_mutex_unlock(&queue->encoder_lock);
    if (status == WICK_OK && parts.count > 0)
        status = spool_entry_pack(&parts, &content) &&
                         spool_entry_encode(queue->identity, upload, &content, &bytes)
                     ? spool_add(queue->spool, &bytes, &disk_error, &err)
                     : wick_fail_memory(&err);
    upload_parts_free(&parts);
    vec_free(&content);
    vec_free(&bytes);
    if (status != WICK_OK)
        drop(queue, upload->kind, err.message);
    else if (disk_error && !queue->is_off_disk)
        log_line("%s: cannot write to %s: %s; uploads wait in memory instead", queue->name,
                 spool_path(queue->spool), strerror(disk_error));
    queue->is_off_disk = disk_error != 0;
    if (spool_get_totals(queue->spool).n_evicted > n_evicted)
        log_line("%s: the spool is full, so its oldest profiles were dropped; raise --spool-size",
                 queue->name);
}

struct delivery_status queue_get_status(struct queue *queue)
{
    pthread_mutex_lock(&queue->lock);
    struct delivery_status status = queue->status;
    pthread_mutex_unlock(&queue->lock);
    const struct spool_totals totals = spool_get_totals(queue->spool);
    status.n_dropped += totals.n_evicted;
    status.n_waiting = totals.n_files;
    status.waiting_bytes = totals.bytes;
    return status;
}

void queue_finish(struct queue *queue)
{
    pthread_mutex_lock(&queue->encoder_lock);
    queue->is_exiting = true;
    pthread_mutex_unlock(&queue->encoder_lock);

    const struct delivery_status status = queue_get_status(queue);
    const uint64_t n_lost = MIN(spool_get_totals(queue->spool).n_in_memory, status.n_waiting);
    if (status.n_dropped + n_lost > 0)
        log_line("%s: profiles dropped in all: %" PRIu64 "%s", status.name,
                 status.n_dropped + n_lost,
                 n_lost ? ", counting those that were only in memory" : "");
    if (status.n_waiting > n_lost)
        log_line("%s: profiles left for the next run, or for 'wick push --drain': %" PRIu64
                 ", in %s",
                 status.name, status.n_waiting - n_lost, spool_path(queue->spool));
    spool_tidy(queue->spool);
}

static void leave_alone(struct queue *queue, const struct spool_name *name, const char *reason)
{
    interner_add_text(&queue->left_alone, name->text);
    log_line("%s: leaving %s/%s alone: %s", queue->name, spool_path(queue->spool), name->text,
             reason);
}

static void release(struct claim *claim)
{
    spool_entry_free(&claim->entry);
    if (claim->fd >= 0)
        close(claim->fd);
}

static void set_aside(struct queue *queue, const struct spool_name *name, const char *reason)
{
    count(queue, &queue->status.n_dropped, NULL);
    if (spool_set_aside(queue->spool, name))
        log_line("%s: %s/%s is damaged, and was set aside: %s", queue->name,
                 spool_path(queue->spool), name->text, reason);
    else
        leave_alone(queue, name, reason);
}

static int decode(const struct queue *queue, struct spool_entry *entry, struct wick_error *err)
{
    const int status = spool_entry_decode(entry, err);
    if (status == WICK_OK && strcmp(entry->identity, queue->identity) != 0)
        return wick_fail(err, WICK_ERR_ARGUMENT, "it was made for another destination");
    return status;
}

/* So that an entry which kills its encoder does not kill every later one, its file counts a crash
 * until it is encoded. The lock keeps an exit on purpose from falling in between. */
static int decode_version_1(struct queue *queue, struct claim *claim, struct wick_error *err)
{
    struct spool_entry *const entry = &claim->entry;
    if (entry->n_crashes >= QUEUE_MAX_CRASHES)
        return wick_fail(err, WICK_ERR_FORMAT, "wick died %d times in a row while encoding it",
                         entry->n_crashes);
    int status = WICK_ERR_MEMORY; /* Which leaves it for later. */
    pthread_mutex_lock(&queue->encoder_lock);
    if (!queue->is_exiting) {
        entry->n_crashes++;
        spool_entry_save_counts(entry, claim->fd);
        status = decode(queue, entry, err);
        if (status == WICK_OK && encode(queue, &entry->upload, &entry->parts, err) != WICK_OK)
            status = err->code == WICK_ERR_MEMORY ? WICK_ERR_MEMORY : WICK_ERR_FORMAT;
        entry->n_crashes = 0;
        spool_entry_save_counts(entry, claim->fd);
    }
    pthread_mutex_unlock(&queue->encoder_lock);
    return status;
}

/* Returns whether there is an upload to send. The caller releases the claim either way. */
static bool take(struct queue *queue, const struct spool_name *name, struct claim *claim)
{
    *claim = (struct claim){.name = name, .fd = -1};
    if (interner_find(&queue->left_alone, name->text, strlen(name->text)) != INTERNER_NONE)
        return false;
    claim->fd = spool_claim(queue->spool, name);
    if (claim->fd < 0 || !file_read_all(claim->fd, WICK_PROFILE_MAX_BYTES, &claim->entry.bytes)) {
        claim->is_held_elsewhere = errno == EWOULDBLOCK;
        const bool is_passing = errno == ENOENT || errno == EWOULDBLOCK || errno == ENOMEM ||
                                errno == EMFILE || errno == ENFILE;
        if (!is_passing)
            leave_alone(queue, name, strerror(errno));
        return false;
    }
    struct wick_error err;
    int status = spool_entry_read_header(&claim->entry, &err);
    if (status == WICK_OK)
        status = claim->entry.version == 1 ? decode_version_1(queue, claim, &err)
                                           : decode(queue, &claim->entry, &err);
    if (status == WICK_ERR_FORMAT)
        set_aside(queue, name, err.message);
    else if (status != WICK_OK && status != WICK_ERR_MEMORY)
        leave_alone(queue, name, err.message);
    return status == WICK_OK;
}

static void settle(struct queue *queue, const struct claim *claim)
{
    if (!spool_remove(queue->spool, claim->name))
        leave_alone(queue, claim->name, "it is done with, but cannot be removed");
}

static void note_failure(struct queue *queue, const struct verdict *verdict, struct round *round)
{
    count(queue, &queue->status.n_retries, verdict->reason);
    if (!queue->is_in_trouble)
        log_line("%s: cannot upload, and will keep trying: %s", queue->name, verdict->reason);
    queue->is_in_trouble = true;
    round->retry_after_ns = verdict->retry_after_ns;
    round->is_shut_out =
        verdict->kind == VERDICT_DENIED || http_was_unreachable(queue->sender.client);
}

static struct attempt send_claimed(struct queue *queue, struct claim *claim, struct round *round)
{
    /* Only where a round goes on past a failure. */
    if (round->retry_after_ns > 0 && !upload_pause(0, round->retry_after_ns))
        return (struct attempt){.outcome = ATTEMPT_SKIPPED};
    round->retry_after_ns = 0;

    struct spool_entry *const entry = &claim->entry;
    struct verdict verdict;
    while ((verdict = sender_send_part(&queue->sender, &entry->parts, &entry->n_arrived)).kind ==
               VERDICT_DELIVERED &&
           entry->n_arrived < entry->parts.count) {
        spool_entry_save_counts(entry, claim->fd);
        round->made_progress = true;
        queue->n_blocker_failures = 0;
    }
    if (verdict.kind == VERDICT_RETRY || verdict.kind == VERDICT_DENIED) {
        note_failure(queue, &verdict, round);
        return (struct attempt){ATTEMPT_FAILED, entry->n_strikes > 0,
                                verdict.kind == VERDICT_DENIED};
    }
    settle(queue, claim);
    round->made_progress = true;
    if (verdict.kind == VERDICT_REFUSED) {
        drop(queue, claim->entry.upload.kind, verdict.reason);
        return (struct attempt){.outcome = ATTEMPT_REFUSED};
    }
    count(queue, &queue->status.n_delivered, NULL);
    return (struct attempt){.outcome = ATTEMPT_ARRIVED};
}

static struct attempt try_file(struct queue *queue, const struct spool_name *name,
                               struct round *round)
{
    struct claim claim;
    const struct attempt attempt = take(queue, name, &claim)
                                       ? send_claimed(queue, &claim, round)
                                       : (struct attempt){.outcome = ATTEMPT_SKIPPED};
    round->met_other_sender |= claim.is_held_elsewhere;
    release(&claim);
    return attempt;
}

static void strike(struct queue *queue, const struct spool_name *name)
{
    struct claim claim;
    if (take(queue, name, &claim)) {
        if (++claim.entry.n_strikes < MAX_STRIKES) {
            spool_entry_save_counts(&claim.entry, claim.fd);
        } else {
            char reason[sizeof queue->status.last_failure];
            snprintf(reason, sizeof reason, "it kept failing while others arrived: %.450s",
                     queue_get_status(queue).last_failure);
            settle(queue, &claim);
            drop(queue, claim.entry.upload.kind, reason);
        }
    }
    release(&claim);
}

/* Returns whether one of the `n_later` files arrived, which shows that the blocker is to blame. A
 * denial does not pass by itself, so there is no point in waiting for more of them. */
static bool try_later_file(struct queue *queue, const struct spool_name *blocker, size_t n_later,
                           bool was_denied, struct round *round)
{
    if (strcmp(blocker->text, queue->blocker.text) != 0) {
        queue->blocker = *blocker;
        queue->n_blocker_failures = 0;
    }
    const unsigned patience = was_denied ? 1 : FAILURES_BEFORE_PASSING;
    if (++queue->n_blocker_failures < patience || n_later == 0)
        return false;
    /* A different one each time, since its neighbours may fail for the same reason. */
    const size_t turn = queue->n_blocker_failures - patience;
    return try_file(queue, blocker + 1 + turn % n_later, round).outcome == ATTEMPT_ARRIVED;
}

struct round queue_make_round(struct queue *queue)
{
    spool_names names = {0}, failed = {0};
    struct round round = {.is_blocked = !spool_list(queue->spool, &names)};
    bool has_failed = false;
    for (size_t i = 0; i < names.count; i++) {
        const struct attempt attempt = try_file(queue, &names.items[i], &round);
        if (attempt.outcome == ATTEMPT_FAILED) {
            has_failed = true;
            if (http_was_unreachable(queue->sender.client) || !vec_push(&failed, names.items[i]) ||
                (!attempt.has_strikes &&
                 !try_later_file(queue, &names.items[i], names.count - i - 1, attempt.was_denied,
                                 &round))) {
                round.is_blocked = true;
                break;
            }
        }
        if (attempt.outcome == ATTEMPT_ARRIVED ||
            (attempt.outcome == ATTEMPT_FAILED && !attempt.has_strikes)) {
            vec_for_each (name, &failed)
                strike(queue, name);
            failed.count = 0;
        }
    }
    round.is_blocked |= round.retry_after_ns > 0;
    if (queue->is_in_trouble && round.made_progress && !has_failed) {
        queue->is_in_trouble = false;
        log_line("%s: answers again", queue->name);
    }
    if (round.made_progress)
        spool_sync(queue->spool);
    vec_free(&names);
    vec_free(&failed);
    return round;
}
