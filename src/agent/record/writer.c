#include "agent/record/writer.h"

#include "agent/record/digest.h"
#include "base/clock.h"
#include "base/error.h"
#include "base/file.h"
#include "base/file_time.h"
#include "collect/caveats.h"
#include "collect/kinds/custom.h"
#include "collect/naming.h"
#include "profile/bookkeeping.h"
#include "store/log.h"
#include "symbols/debug_files/debuginfod.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

/* What the last file of a kind held: a snapshot's samples, or a window's comments. */
struct stored_kind {
    const struct kind *kind;
    uint64_t digest;
    int64_t stored_ns; /* On the monotonic clock. */
};

struct held_profile {
    const struct kind *kind;
    uint64_t window;
    int64_t time_ns;
    void *bytes;
    size_t size;
};

/* A checkpoint is a file of these, each followed by its profile. */
struct checkpoint_part {
    char kind[CUSTOM_NAME_BYTES];
    size_t size;
};

static void free_parts(struct window *window)
{
    vec_for_each (part, &window->parts) {
        take_free(part->take);
        free(part->samples);
        wick_profile_free(part->profile);
        wick_profile_free(part->uploaded);
    }
    vec_free(&window->parts);
}

/* On the naming worker. */

static void name_parts(struct window *window)
{
    const struct parts *parts = window->writer->parts;
    const struct delivery_plan *plan = &parts->plan->delivery;
    struct wick_label labels[plan->labels.count + 1];
    for (size_t i = 0; i < plan->labels.count; i++)
        labels[i] = (struct wick_label){.key = plan->labels.items[i].key,
                                        .text = plan->labels.items[i].value};
    const bool uploads_apart =
        parts->delivery && plan->labels.count > 0 && window->purpose < WINDOW_LAST_HEAPS;

    vec_for_each (part, &window->parts) {
        wick_profile_free(part->profile);
        wick_profile_free(part->uploaded);
        if (!part->samples && part->take && part->take->log.tick_ns > 0 &&
            part->take->rows.count > 0)
            part->samples = calloc(part->take->rows.count, sizeof *part->samples);
        part->profile = naming_make_profile(parts->namer, &part->take, 1,
                                            &(struct naming_options){.labels = labels,
                                                                     .n_labels = plan->labels.count,
                                                                     .samples = part->samples});
        part->uploaded = uploads_apart ? naming_make_profile(parts->namer, &part->take, 1,
                                                             &(struct naming_options){0})
                                       : NULL;
    }
}

static void send_checkpoint(const struct window *window)
{
    const int fd = memfd_create("checkpoint", MFD_CLOEXEC);
    bool is_whole = fd >= 0;
    vec_for_each (part, &window->parts) {
        struct checkpoint_part head = {0};
        void *bytes = NULL;
        snprintf(head.kind, sizeof head.kind, "%s", part->kind->name);
        is_whole = is_whole &&
                   wick_profile_serialize(part->profile, WICK_ENCODING_GZIP, &bytes, &head.size,
                                          NULL) == WICK_OK &&
                   file_write_all(fd, &head, sizeof head) && file_write_all(fd, bytes, head.size);
        free(bytes);
    }
    if (is_whole)
        standby_send_checkpoint(window->writer->parts->standby, window->number, fd);
    if (fd >= 0)
        close(fd);
}

/* On the disk worker. */

static struct stored_kind *stored_kind(struct writer *writer, const struct kind *kind)
{
    vec_for_each (stored, &writer->stored)
        if (stored->kind == kind)
            return stored;
    return vec_push(&writer->stored, (struct stored_kind){.kind = kind})
               ? &writer->stored.items[writer->stored.count - 1]
               : NULL;
}

/* Readers tell an idle window from one that was not recorded by a file of some kind. `wall` always
 * has samples; without it, the first kind that has windows stands in. */
static bool marks_windows(const struct window *window, const struct window_part *part)
{
    vec_for_each (other, &window->parts)
        if (other->kind == &kind_wall || (other < part && !(other->kind->traits & KIND_SNAPSHOT)))
            return false;
    return true;
}

/* A snapshot deserves a file if it has changed or its last could soon be deleted for its age, and
 * an empty window if it has a new caveat. */
static bool is_news(const struct window *window, const struct window_part *part)
{
    struct stored_kind *const stored = stored_kind(window->writer, part->kind);
    if (!stored || !part->profile)
        return true;
    const int64_t now_ns = clock_ns(CLOCK_MONOTONIC);
    const int64_t max_age_ns = window->writer->parts->plan->retention.max_age_ns;
    const bool is_snapshot = part->kind->traits & KIND_SNAPSHOT;
    const bool is_empty = wick_profile_count(part->profile, WICK_PROFILE_SAMPLES) == 0;
    const uint64_t digest =
        is_snapshot ? digest_samples(part->profile) : digest_comments(part->profile);
    const bool is_ageing = max_age_ns > 0 && now_ns - stored->stored_ns > max_age_ns / 2;
    const bool is_wanted =
        (window->reason[0] && (!is_empty || part->kind == &kind_cpu)) ||
        (is_snapshot ? digest != stored->digest || (!is_empty && (window->is_last || is_ageing))
                     : !is_empty || marks_windows(window, part) ||
                           (digest != 0 && digest != stored->digest));
    if (is_wanted)
        *stored = (struct stored_kind){part->kind, digest, now_ns};
    return is_wanted;
}

static void lose(struct writer *writer, const struct kind *kind)
{
    struct stored_kind *const stored = stored_kind(writer, kind);
    if (stored)
        stored->digest = 0;
    writer->n_lost_files++;
    writer->n_lost_in_outage++;
}

static void forget_oldest(struct writer *writer)
{
    struct held_profile *const oldest = writer->held.items;
    writer->held_bytes -= oldest->size;
    free(oldest->bytes);
    memmove(oldest, oldest + 1, --writer->held.count * sizeof *oldest);
    writer->n_held = writer->held.count;
}

/* Returns FILE_HELD for a failure that may pass. */
static enum file_outcome try_to_write(struct writer *writer, const struct held_profile *file,
                                      char *path, struct wick_error *err)
{
    struct directory *const directory = writer->parts->directory;
    if (directory_write(directory, file->kind->name, file->time_ns, file->bytes, file->size, path,
                        err) == WICK_OK) {
        struct recent_window *const recent =
            &writer->parts->standby->state->recent[file->window % RECENT_WINDOWS];
        if (recent->number == file->window)
            file_time_parse(strrchr(path, '-') + 1, &recent->file_times_ns[kind_place(file->kind)]);
        writer->n_files++;
        return FILE_WRITTEN;
    }
    const bool is_for_good = directory->fd >= 0 && (errno == EFBIG || errno == ENOENT);
    return is_for_good ? FILE_LOST : FILE_HELD;
}

static void write_held(struct writer *writer)
{
    while (writer->held.count > 0) {
        char path[PATH_MAX];
        const enum file_outcome outcome = try_to_write(writer, writer->held.items, path, NULL);
        if (outcome == FILE_HELD)
            return;
        if (outcome == FILE_LOST)
            lose(writer, writer->held.items->kind);
        forget_oldest(writer);
    }
}

/* Takes over the bytes. Returns false if there was no room. */
static bool hold(struct writer *writer, struct held_profile file)
{
    while (writer->held.count > 0 && writer->held_bytes + file.size > WRITER_MAX_HELD_BYTES) {
        lose(writer, writer->held.items->kind);
        forget_oldest(writer);
    }
    if (!vec_push(&writer->held, file))
        return false;
    writer->held_bytes += file.size;
    writer->n_held = writer->held.count;
    return true;
}

static void write_part(const struct window *window, const struct window_part *part)
{
    struct writer *const writer = window->writer;
    const struct plan *plan = writer->parts->plan;
    if (plan->names_service)
        caveat_add(part->profile, COMMENT_SERVICE "%s", plan->delivery.service);
    caveat_add(part->profile, COMMENT_RUN "%016" PRIx64 " %" PRIu64,
               writer->parts->standby->state->id, window->number);

    struct wick_error err;
    char path[PATH_MAX];
    struct held_profile file = {.kind = part->kind,
                                .window = window->number,
                                .time_ns =
                                    wick_profile_get_number(part->profile, WICK_PROFILE_TIME_NS)};
    enum file_outcome outcome = wick_profile_serialize(part->profile, WICK_ENCODING_GZIP,
                                                       &file.bytes, &file.size, &err) == WICK_OK
                                    ? try_to_write(writer, &file, path, &err)
                                    : FILE_LOST;
    if (outcome == FILE_HELD && !hold(writer, file))
        outcome = FILE_LOST;
    if (outcome == FILE_LOST)
        lose(writer, part->kind);
    if (outcome != FILE_HELD)
        free(file.bytes);

    if (window->tell)
        window->tell(window->context, outcome, part->kind,
                     outcome == FILE_WRITTEN ? path : err.message);
    else if (outcome != FILE_WRITTEN && !writer->is_in_outage)
        log_line("%s. Profiling goes on, and files are %s until then", err.message,
                 outcome == FILE_HELD ? "held in memory" : "lost");
    writer->is_in_outage |= outcome != FILE_WRITTEN;
}

/* After the profiles, which matter more if the disk is nearly full. They are not held. */
static void write_times(const struct window *window)
{
    const struct parts *parts = window->writer->parts;
    struct time_track tracks[MAX_KINDS];
    size_t count = 0;
    int64_t time_ns = 0;
    vec_for_each (part, &window->parts) {
        if (!part->samples || !part->profile || !profile_is_sound(part->profile))
            continue;
        tracks[count++] = (struct time_track){part->kind->name, &part->take->log, part->samples,
                                              part->take->rows.count, part->profile->samples.count};
        time_ns = part->profile->numbers[WICK_PROFILE_TIME_NS];
    }
    byte_vec bytes = {0};
    if (count > 0 && window->writer->held.count == 0 &&
        time_log_write((struct run_window){parts->standby->state->id, window->number}, tracks,
                       count, &bytes, NULL) == WICK_OK)
        directory_write_times(parts->directory, time_ns, bytes.items, bytes.count);
    vec_free(&bytes);
}

/* An outage is over once a round has written all that it had. A disk with room for the small files
 * alone would otherwise seem to recover in every window. */
static void end_round(struct writer *writer, uint64_t n_files_before, uint64_t n_lost_before)
{
    retention_wake(writer->parts->retention);
    if (writer->n_files == n_files_before)
        return;
    directory_sync(writer->parts->directory);
    if (writer->is_in_outage && writer->held.count == 0 && writer->n_lost_files == n_lost_before) {
        log_line("profiles are being written again; files lost: %" PRIu64,
                 writer->n_lost_in_outage);
        writer->is_in_outage = false;
        writer->n_lost_in_outage = 0;
    }
}

static void write_window(struct job *job)
{
    struct window *const window = (struct window *)job;
    struct writer *const writer = window->writer;
    const uint64_t n_files = writer->n_files, n_lost = writer->n_lost_files;
    bool has_written = false;
    struct recent_window *const recent =
        &writer->parts->standby->state->recent[window->number % RECENT_WINDOWS];
    if (recent->number != window->number)
        *recent = (struct recent_window){.number = window->number};
    write_held(writer);
    vec_for_each (part, &window->parts) {
        recent->duration_ns =
            recent->duration_ns ?: wick_profile_get_number(part->profile, WICK_PROFILE_DURATION_NS);
        const bool is_wanted = window->purpose != WINDOW_OF_MANY || is_news(window, part);
        if (window->reason[0])
            caveat_add(part->profile, COMMENT_TRIGGER "%s", window->reason);
        if (window->reason[0] && part->uploaded)
            caveat_add(part->uploaded, COMMENT_TRIGGER "%s", window->reason);
        /* To a server, a snapshot that is missing means nothing was held. */
        if (window->purpose != WINDOW_LAST_HEAPS)
            delivery_add(writer->parts->delivery, part->kind->name,
                         part->uploaded ?: part->profile);
        if (is_wanted)
            write_part(window, part);
        has_written |= is_wanted;
    }
    write_times(window);
    /* The latest heap in the directory must be that of the living. */
    struct stored_kind *const heap =
        window->purpose == WINDOW_LAST_HEAPS ? stored_kind(writer, &kind_heap) : NULL;
    if (heap)
        heap->digest = 0;
    if (window->purpose != WINDOW_LAST_HEAPS)
        writer->parts->standby->state->n_written = window->number;
    if (!has_written && window->tell)
        window->tell(window->context, FILE_WRITTEN, NULL, "");
    end_round(writer, n_files, n_lost);
    free_parts(window);
}

static void retry(struct job *job)
{
    struct writer *const writer = (struct writer *)((char *)job - offsetof(struct writer, retry));
    const uint64_t n_files = writer->n_files, n_lost = writer->n_lost_files;
    write_held(writer);
    end_round(writer, n_files, n_lost);
    writer->is_retrying = false;
}

/* The way through the workers. */

static void end_window(struct job *job)
{
    struct window *const window = (struct window *)job;
    window->writer->n_windows_under_way--;
    window->writer->n_triggers_under_way -= window->reason[0] != 0;
    if (window->done)
        window->done(window->context);
    free(window);
}

static void name_window(struct job *job)
{
    struct window *const window = (struct window *)job;
    const struct parts *parts = window->writer->parts;
    name_parts(window);
    /* Only the last profile is worth waiting for the debug files that it has asked for. */
    const int64_t deadline_ns = clock_ns(CLOCK_MONOTONIC) + debuginfod_limit_ns();
    while (window->is_last && window->purpose == WINDOW_WHOLE_RUN && debuginfod_wait(deadline_ns))
        name_parts(window);

    if (window->purpose == WINDOW_CHECKPOINT) {
        send_checkpoint(window);
        free_parts(window);
    } else {
        *job = (struct job){write_window, end_window, NULL};
        worker_add(parts->disk_worker, job);
    }
    namer_rest(parts->namer);
}

void window_free(struct window *window)
{
    if (window)
        free_parts(window);
    free(window);
}

void writer_add(struct writer *writer, struct window *window)
{
    window->writer = writer;
    window->job =
        (struct job){name_window, window->purpose == WINDOW_CHECKPOINT ? end_window : NULL, NULL};
    writer->n_windows_under_way++;
    writer->n_triggers_under_way += window->reason[0] != 0;
    worker_add(writer->parts->naming_worker, &window->job);
}

static void read_checkpoint(struct window *window)
{
    const int fd = window->writer->parts->standby->checkpoint;
    struct checkpoint_part head;
    for (off_t at = 0; pread(fd, &head, sizeof head, at) == sizeof head;
         at += (off_t)(sizeof head + head.size)) {
        struct window_part part = {.kind = custom_lookup_kind(head.kind)};
        void *const bytes = malloc(head.size);
        if (part.kind && bytes &&
            pread(fd, bytes, head.size, at + (off_t)sizeof head) == (ssize_t)head.size &&
            wick_profile_parse(bytes, head.size, &part.profile, NULL) == WICK_OK &&
            !vec_push(&window->parts, part))
            wick_profile_free(part.profile);
        free(bytes);
    }
}

bool writer_add_checkpoint(struct writer *writer)
{
    const struct standby *standby = writer->parts->standby;
    struct window *const window =
        standby->checkpoint >= 0 && standby->checkpoint_window > standby->state->n_written
            ? calloc(1, sizeof *window)
            : NULL;
    if (!window)
        return false;
    *window = (struct window){.job = {write_window, end_window, NULL},
                              .writer = writer,
                              .purpose = WINDOW_OF_MANY,
                              .number = standby->checkpoint_window};
    read_checkpoint(window);
    writer->n_windows_under_way++;
    worker_add(writer->parts->disk_worker, &window->job);
    return true;
}

void writer_retry(struct writer *writer)
{
    if (writer->n_held == 0 || atomic_exchange(&writer->is_retrying, true))
        return;
    writer->retry = (struct job){.run = retry};
    worker_add(writer->parts->disk_worker, &writer->retry);
}
