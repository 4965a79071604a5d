#include "store/retention_sweep.h"

#include "base/clock.h"
#include "base/file_time.h"
#include "base/text.h"
#include "store/log.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define CLOCK_SLACK_NS (60 * NS_PER_SECOND)
#define DRAFT_LIFE_NS (600 * NS_PER_SECOND)
/* Listing a file takes some microseconds, so this keeps listings below a thousandth of a core. */
#define REST_PER_FILE_NS (10 * NS_PER_MS)

enum {
    QUEUE_FILES = 8192,
    MAX_FILE_KINDS = 4096,
    /* Each writer lists again once it has added this fraction of the size, which bounds the excess
     * when there are several. */
    LISTINGS_PER_FILL = 16,
    TIMES_SHARE = 8,
};

#define TIMES_KIND UINT32_MAX

static int newest_first(const void *left, const void *right)
{
    const struct stored_file *const a = left;
    const struct stored_file *const b = right;
    return (a->time_ms < b->time_ms) - (a->time_ms > b->time_ms);
}

static void keep_oldest(struct file_queue *queue)
{
    struct stored_file *const files = queue->oldest.items;
    const size_t count = queue->oldest.count;
    if (count > 0)
        qsort(files, count, sizeof *files, newest_first);
    if (count > QUEUE_FILES) {
        memmove(files, files + count - QUEUE_FILES, QUEUE_FILES * sizeof *files);
        queue->oldest.count = QUEUE_FILES;
    }
}

static void push(struct file_queue *queue, struct stored_file file)
{
    if (vec_push(&queue->oldest, file) && queue->oldest.count == (size_t)2 * QUEUE_FILES)
        keep_oldest(queue);
}

static void enqueue(struct file_queue *queue, struct stored_file file)
{
    while (queue->newest.count <= file.kind)
        if (!vec_push(&queue->newest, (struct stored_file){0}))
            return;
    struct stored_file *const newest = &queue->newest.items[file.kind];
    if (newest->bytes == 0 || file.time_ms > newest->time_ms) {
        const struct stored_file older = *newest;
        *newest = file;
        file = older;
    }
    if (file.bytes > 0)
        push(queue, file);
}

static bool stat_own(const struct sweeper *sweeper, const char *name, struct stat *status)
{
    return fstatat(sweeper->directory->fd, name, status, AT_SYMLINK_NOFOLLOW) == 0 &&
           S_ISREG(status->st_mode) && status->st_uid == geteuid();
}

/* Gives the length of the kind, or 0 unless the name is exactly KIND-STAMP and the suffix. */
static size_t parse_name(const char *name, const char *suffix, int64_t *time_ms)
{
    const size_t length =
        strspn(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_");
    if (length > DIRECTORY_MAX_KIND || name[length] != '-')
        return 0;
    int64_t time_ns;
    const char *const rest = file_time_parse(name + length + 1, &time_ns);
    if (!rest || strcmp(rest, suffix) != 0)
        return 0;
    *time_ms = time_ns / NS_PER_MS;
    return length;
}

static int64_t believed_ns(const struct sweeper *sweeper, struct sweep_moment now)
{
    return sweeper->believed_boot_ns + now.boot_ns;
}

static void list_entry(struct sweeper *sweeper, const char *name, struct sweep_moment now)
{
    struct stat status;
    int64_t time_ms;
    const int64_t future_ms = (now.unix_ns + CLOCK_SLACK_NS) / NS_PER_MS;
    if (text_starts_with(name, TIMES_FILE_PREFIX "-") &&
        parse_name(name, TIMES_FILE_SUFFIX, &time_ms) && stat_own(sweeper, name, &status)) {
        const struct stored_file file = {time_ms, directory_room_for(status.st_size), TIMES_KIND};
        sweeper->bytes += file.bytes;
        sweeper->times_bytes += file.bytes;
        push(time_ms > future_ms ? &sweeper->future : &sweeper->times, file);
        return;
    }
    const size_t length = parse_name(name, ".pb.gz", &time_ms);
    if (length == 0) {
        if (fnmatch(".wick-+([0-9])-+([0-9]).tmp", name, FNM_EXTMATCH) == 0 &&
            stat_own(sweeper, name, &status) &&
            status.st_mtime < (believed_ns(sweeper, now) - DRAFT_LIFE_NS) / NS_PER_SECOND)
            unlinkat(sweeper->directory->fd, name, 0);
        return;
    }
    const uint32_t kind = sweeper->kinds.entries.count < MAX_FILE_KINDS
                              ? interner_add(&sweeper->kinds, name, length)
                              : interner_find(&sweeper->kinds, name, length);
    if (kind == INTERNER_NONE || !stat_own(sweeper, name, &status))
        return;
    const struct stored_file file = {time_ms, directory_room_for(status.st_size), kind};
    sweeper->bytes += file.bytes;
    enqueue(time_ms > future_ms ? &sweeper->future : &sweeper->past, file);
}

static void list(struct sweeper *sweeper, struct sweep_moment now)
{
    sweeper_free(sweeper);
    sweeper->bytes = sweeper->times_bytes = 0;
    sweeper->written_at_list = directory_bytes_written();
    sweeper->list_again_ns = now.boot_ns;
    const int fd = openat(sweeper->directory->fd, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    DIR *const entries = fd >= 0 ? fdopendir(fd) : NULL;
    if (!entries) {
        log_line("cannot list '%s' to delete old profiles: %m", sweeper->directory->path);
        if (fd >= 0)
            close(fd);
        return;
    }
    for (const struct dirent *entry; (entry = readdir(entries));) {
        list_entry(sweeper, entry->d_name, now);
        sweeper->list_again_ns += REST_PER_FILE_NS;
    }
    closedir(entries);
    keep_oldest(&sweeper->past);
    keep_oldest(&sweeper->future);
    keep_oldest(&sweeper->times);
}

static void check_clock(struct sweeper *sweeper, struct sweep_moment now)
{
    if (sweeper->has_run && now.unix_ns - believed_ns(sweeper, now) > CLOCK_SLACK_NS) {
        sweeper->doubted_since_ns = sweeper->doubted_since_ns ?: now.boot_ns;
        if (now.boot_ns - sweeper->doubted_since_ns < sweeper->plan.max_age_ns)
            return;
    }
    if (believed_ns(sweeper, now) - now.unix_ns > CLOCK_SLACK_NS)
        sweeper->list_again_ns = 0;
    sweeper->believed_boot_ns = now.unix_ns - now.boot_ns;
    sweeper->doubted_since_ns = 0;
    sweeper->has_run = true;
}

static int64_t written_since_list(const struct sweeper *sweeper)
{
    return directory_bytes_written() - sweeper->written_at_list;
}

static bool is_too_big(const struct sweeper *sweeper)
{
    return sweeper->plan.max_bytes > 0 &&
           sweeper->bytes + written_since_list(sweeper) > sweeper->plan.max_bytes;
}

static const struct stored_file *oldest_of(const struct file_queue *queue)
{
    return queue->oldest.count > 0 ? &queue->oldest.items[queue->oldest.count - 1] : NULL;
}

/* Takes it off the queue either way. */
static bool delete_oldest(struct sweeper *sweeper, struct file_queue *queue)
{
    const struct stored_file file = queue->oldest.items[--queue->oldest.count];
    const bool is_times = file.kind == TIMES_KIND;
    char name[NAME_MAX + 1];
    snprintf(name, sizeof name, "%s-%s%s",
             is_times ? TIMES_FILE_PREFIX : interner_text(&sweeper->kinds, file.kind),
             file_time_format(file.time_ms).text, is_times ? TIMES_FILE_SUFFIX : ".pb.gz");
    struct stat status;
    if (stat_own(sweeper, name, &status) && unlinkat(sweeper->directory->fd, name, 0) != 0 &&
        errno != ENOENT) {
        log_line("cannot delete old profiles in '%s': %m", sweeper->directory->path);
        return false;
    }
    sweeper->bytes -= file.bytes;
    sweeper->times_bytes -= is_times ? file.bytes : 0;
    return true;
}

/* The queue whose oldest file goes next, or NULL. `before_ms` is where age ends. */
static struct file_queue *choose_queue(struct sweeper *sweeper, int64_t before_ms)
{
    const struct stored_file *const profile = oldest_of(&sweeper->past);
    const struct stored_file *const times = oldest_of(&sweeper->times);
    const bool needs_room = is_too_big(sweeper);
    if (needs_room && oldest_of(&sweeper->future))
        return &sweeper->future;
    if (times && (times->time_ms < before_ms ||
                  (needs_room && (!profile || times->time_ms <= profile->time_ms ||
                                  sweeper->times_bytes > sweeper->plan.max_bytes / TIMES_SHARE))))
        return &sweeper->times;
    return profile && (needs_room || profile->time_ms < before_ms) ? &sweeper->past : NULL;
}

/* Returns whether it emptied a queue and got somewhere, so that another listing is worthwhile. */
static bool drain(struct sweeper *sweeper, int64_t before_ms)
{
    bool has_deleted = false;
    for (struct file_queue *queue; (queue = choose_queue(sweeper, before_ms));) {
        has_deleted |= delete_oldest(sweeper, queue);
        if (has_deleted && queue->oldest.count == 0)
            return true;
    }
    return false;
}

void sweeper_run(struct sweeper *sweeper, struct sweep_moment now)
{
    const struct retention_plan *const plan = &sweeper->plan;
    check_clock(sweeper, now);
    if (now.boot_ns >= sweeper->list_again_ns ||
        (plan->max_bytes > 0 && written_since_list(sweeper) > plan->max_bytes / LISTINGS_PER_FILL))
        list(sweeper, now);
    const int64_t before_ms =
        plan->max_age_ns > 0 ? (believed_ns(sweeper, now) - plan->max_age_ns) / NS_PER_MS : 0;
    while (drain(sweeper, before_ms))
        list(sweeper, now);
}

void sweeper_free(struct sweeper *sweeper)
{
    interner_free(&sweeper->kinds);
    sweeper->kinds = (struct interner){0};
    vec_free(&sweeper->past.oldest);
    vec_free(&sweeper->past.newest);
    vec_free(&sweeper->future.oldest);
    vec_free(&sweeper->future.newest);
    vec_free(&sweeper->times.oldest);
}
