#include "upload/queue.h"

#include "base/error.h"
#include "base/interner.h"
#include "store/log.h"
#include "upload/sender.h"
#include "upload/spool/crash_guard.h"
#include "upload/spool/entry.h"
#include "upload/spool/path.h"

#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

enum { FAILURES_BEFORE_WITNESS = 5, MAX_STRIKES = 10 };

struct courier {
    const char *name;
    char *identity;
    struct spool *spool;
    struct crash_guard guard;

    /* The adding thread's. */
    bool is_off_disk;

    /* The thread's that makes rounds. */
    struct sender sender;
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
    struct spool_entry entry;
};

/* What became of one file. */
struct attempt {
    enum { ATTEMPT_SKIPPED, ATTEMPT_ARRIVED, ATTEMPT_REFUSED, ATTEMPT_FAILED } outcome;
    bool has_strikes;
};

int courier_open(const struct destination *destination, const char *path, int64_t max_bytes,
                 struct courier **courier, struct wick_error *err)
{
    struct courier *const made = malloc(sizeof *made);
    *courier = NULL;
    if (!made)
        return wick_fail_memory(err);
    *made = (struct courier){.name = destination->exporter->name,
                             .identity = spool_identity(destination),
                             .guard = {.lock = PTHREAD_MUTEX_INITIALIZER},
                             .lock = PTHREAD_MUTEX_INITIALIZER,
                             .status = {.name = destination->exporter->name}};
    int status =
        made->identity ? sender_open(&made->sender, destination, err) : wick_fail_memory(err);
    status = status ?: spool_open(path, max_bytes, &made->spool, err);
    if (status == WICK_OK)
        *courier = made;
    else
        courier_close(made);
    return status;
}

void courier_close(struct courier *courier)
{
    if (!courier)
        return;
    if (courier->spool)
        spool_tidy(courier->spool);
    spool_close(courier->spool);
    sender_close(&courier->sender);
    interner_free(&courier->left_alone);
    free(courier->identity);
    free(courier);
}

/* `reason` may be NULL. */
static void count(struct courier *courier, uint64_t *counter, const char *reason)
{
    pthread_mutex_lock(&courier->lock);
    ++*counter;
    if (reason)
        snprintf(courier->status.last_failure, sizeof courier->status.last_failure, "%.511s",
                 reason);
    pthread_mutex_unlock(&courier->lock);
}

void courier_drop(struct courier *courier, const char *kind, const char *reason)
{
    count(courier, &courier->status.n_dropped, reason);
    log_line("%s: dropped a %s profile: %s", courier->name, kind, reason);
}

void courier_add(struct courier *courier, const struct upload *upload, const byte_vec *pprof)
{
    const uint64_t n_evicted = spool_get_totals(courier->spool).n_evicted;
    struct wick_error err;
    byte_vec bytes = {0};
    int disk_error = 0;
    const int status = spool_entry_encode(courier->identity, upload, pprof, &bytes)
                           ? spool_add(courier->spool, &bytes, &disk_error, &err)
                           : wick_fail_memory(&err);
    vec_free(&bytes);
    if (status != WICK_OK)
        courier_drop(courier, upload->kind, err.message);
    else if (disk_error && !courier->is_off_disk)
        log_line("%s: cannot write to %s: %s; uploads wait in memory instead", courier->name,
                 spool_path(courier->spool), strerror(disk_error));
    courier->is_off_disk = disk_error != 0;
    if (spool_get_totals(courier->spool).n_evicted > n_evicted)
        log_line("%s: the spool is full, so its oldest profiles were dropped; raise --spool-size",
                 courier->name);
}

struct delivery_status courier_get_status(struct courier *courier)
{
    pthread_mutex_lock(&courier->lock);
    struct delivery_status status = courier->status;
    pthread_mutex_unlock(&courier->lock);
    const struct spool_totals totals = spool_get_totals(courier->spool);
    status.n_dropped += totals.n_evicted;
    status.n_waiting = totals.n_files;
    status.waiting_bytes = totals.bytes;
    return status;
}

void courier_expect_exit(struct courier *courier)
{
    crash_guard_end(&courier->guard);
}

struct spool *courier_spool(const struct courier *courier)
{
    return courier->spool;
}

static void leave_alone(struct courier *courier, const struct spool_name *name, const char *reason)
{
    interner_add_text(&courier->left_alone, name->text);
    log_line("%s: leaving %s/%s alone: %s", courier->name, spool_path(courier->spool), name->text,
             reason);
}

static void release(struct courier *courier, struct claim *claim)
{
    crash_guard_leave(&courier->guard);
    spool_entry_free(&claim->entry);
    if (claim->fd >= 0)
        close(claim->fd);
}

static void set_aside(struct courier *courier, const struct spool_name *name, const char *reason)
{
    count(courier, &courier->status.n_dropped, NULL);
    if (spool_set_aside(courier->spool, name))
        log_line("%s: %s/%s is damaged, and was set aside: %s", courier->name,
                 spool_path(courier->spool), name->text, reason);
    else
        leave_alone(courier, name, reason);
}

/* Returns whether there is an upload to send. The caller releases the claim either way. */
static bool take(struct courier *courier, const struct spool_name *name, struct claim *claim)
{
    *claim = (struct claim){.name = name, .fd = -1};
    if (interner_find(&courier->left_alone, name->text, strlen(name->text)) != INTERNER_NONE)
        return false;
    claim->fd = spool_claim(courier->spool, name);
    if (claim->fd < 0 || !file_read_all(claim->fd, WICK_PROFILE_MAX_BYTES, &claim->entry.bytes)) {
        const bool is_passing = errno == ENOENT || errno == EWOULDBLOCK || errno == ENOMEM ||
                                errno == EMFILE || errno == ENFILE;
        if (!is_passing)
            leave_alone(courier, name, strerror(errno));
        return false;
    }
    struct wick_error err;
    int status = spool_entry_read_header(&claim->entry, &err);
    status = status ?: crash_guard_enter(&courier->guard, &claim->entry, claim->fd, &err);
    status = status ?: spool_entry_decode(&claim->entry, &err);
    claim->entry.n_crashes = 0;
    if (status == WICK_OK && strcmp(claim->entry.identity, courier->identity) != 0)
        status = wick_fail(&err, WICK_ERR_ARGUMENT, "it was made for another destination");
    if (status == WICK_ERR_FORMAT)
        set_aside(courier, name, err.message);
    else if (status != WICK_OK && status != WICK_ERR_MEMORY)
        leave_alone(courier, name, err.message);
    return status == WICK_OK;
}

static void settle(struct courier *courier, const struct claim *claim)
{
    if (!spool_remove(courier->spool, claim->name))
        leave_alone(courier, claim->name, "it is done with, but cannot be removed");
}

struct sending {
    struct courier *courier;
    struct claim *claim;
    struct upload_progress progress;
};

static void note_encoded(void *context)
{
    const struct sending *const sending = context;
    crash_guard_leave(&sending->courier->guard);
}

static void record_part(void *context)
{
    const struct sending *const sending = context;
    sending->claim->entry.n_arrived = sending->progress.n_arrived;
    spool_entry_save_counts(&sending->claim->entry, sending->claim->fd);
}

static void note_failure(struct courier *courier, const struct verdict *verdict,
                         struct round *round)
{
    count(courier, &courier->status.n_retries, verdict->reason);
    if (!courier->is_in_trouble)
        log_line("%s: cannot upload, and will keep trying: %s", courier->name, verdict->reason);
    courier->is_in_trouble = true;
    round->retry_after_ns = verdict->retry_after_ns;
    round->was_unreachable = http_was_unreachable(courier->sender.client);
}

static struct attempt send_claimed(struct courier *courier, struct claim *claim,
                                   struct round *round)
{
    /* Only where a round goes on past a failure. */
    if (round->retry_after_ns > 0 && !upload_pause(0, round->retry_after_ns))
        return (struct attempt){.outcome = ATTEMPT_SKIPPED};
    round->retry_after_ns = 0;

    const uint32_t n_before = claim->entry.n_arrived;
    struct sending sending = {courier, claim, {n_before, record_part, &sending, note_encoded}};
    const struct verdict verdict =
        sender_send(&courier->sender, &claim->entry.upload, &sending.progress);
    if (sending.progress.n_arrived > n_before) {
        round->made_progress = true;
        courier->n_blocker_failures = 0;
    }
    if (verdict.kind == VERDICT_RETRY) {
        note_failure(courier, &verdict, round);
        return (struct attempt){ATTEMPT_FAILED, claim->entry.n_strikes > 0};
    }
    settle(courier, claim);
    round->made_progress = true;
    if (verdict.kind == VERDICT_REFUSED) {
        courier_drop(courier, claim->entry.upload.kind, verdict.reason);
        return (struct attempt){.outcome = ATTEMPT_REFUSED};
    }
    count(courier, &courier->status.n_delivered, NULL);
    return (struct attempt){.outcome = ATTEMPT_ARRIVED};
}

static struct attempt try_file(struct courier *courier, const struct spool_name *name,
                               struct round *round)
{
    struct claim claim;
    const struct attempt attempt = take(courier, name, &claim)
                                       ? send_claimed(courier, &claim, round)
                                       : (struct attempt){.outcome = ATTEMPT_SKIPPED};
    release(courier, &claim);
    return attempt;
}

static void strike(struct courier *courier, const struct spool_name *name)
{
    struct claim claim;
    if (take(courier, name, &claim)) {
        crash_guard_leave(&courier->guard);
        if (++claim.entry.n_strikes < MAX_STRIKES) {
            spool_entry_save_counts(&claim.entry, claim.fd);
        } else {
            char reason[sizeof courier->status.last_failure];
            snprintf(reason, sizeof reason, "it kept failing while others arrived: %.450s",
                     courier_get_status(courier).last_failure);
            settle(courier, &claim);
            courier_drop(courier, claim.entry.upload.kind, reason);
        }
    }
    release(courier, &claim);
}

/* Returns whether one of the `later` files arrived, which shows that the blocker is to blame. */
static bool find_witness(struct courier *courier, const struct spool_name *blocker, size_t n_later,
                         struct round *round)
{
    if (strcmp(blocker->text, courier->blocker.text) != 0) {
        courier->blocker = *blocker;
        courier->n_blocker_failures = 0;
    }
    if (++courier->n_blocker_failures < FAILURES_BEFORE_WITNESS || n_later == 0)
        return false;
    /* A different one each time, since its neighbours may fail for the same reason. */
    const size_t turn = courier->n_blocker_failures - FAILURES_BEFORE_WITNESS;
    return try_file(courier, blocker + 1 + turn % n_later, round).outcome == ATTEMPT_ARRIVED;
}

struct round courier_make_round(struct courier *courier)
{
    spool_names names = {0}, failed = {0};
    struct round round = {.is_blocked = !spool_list(courier->spool, &names)};
    bool has_failed = false;
    for (size_t i = 0; i < names.count; i++) {
        const struct attempt attempt = try_file(courier, &names.items[i], &round);
        if (attempt.outcome == ATTEMPT_FAILED) {
            has_failed = true;
            if (round.was_unreachable || !vec_push(&failed, names.items[i]) ||
                (!attempt.has_strikes &&
                 !find_witness(courier, &names.items[i], names.count - i - 1, &round))) {
                round.is_blocked = true;
                break;
            }
        }
        if (attempt.outcome == ATTEMPT_ARRIVED ||
            (attempt.outcome == ATTEMPT_FAILED && !attempt.has_strikes)) {
            vec_for_each (name, &failed)
                strike(courier, name);
            failed.count = 0;
        }
    }
    round.is_blocked |= round.retry_after_ns > 0;
    if (courier->is_in_trouble && round.made_progress && !has_failed) {
        courier->is_in_trouble = false;
        log_line("%s: answers again", courier->name);
    }
    vec_free(&names);
    vec_free(&failed);
    return round;
}
