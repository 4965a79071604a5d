#include "store/retention_sweep.h"

#include "base/clock.h"
#include "base/file_time.h"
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
};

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
    if (file.bytes > 0 && vec_push(&queue->oldest, file) &&
        queue->oldest.count == (size_t)2 * QUEUE_FILES)
        keep_oldest(queue);
}

static bool stat_own(const struct sweeper *sweeper, const char *name, struct stat *status)
{
    return fstatat(sweeper->directory->fd, name, status, AT_SYMLINK_NOFOLLOW) == 0 &&
           S_ISREG(status->st_mode) && status->st_uid == geteuid();
}

/* Gives the length of the kind, or 0 unless the name is exactly KIND-STAMP.pb.gz. */
static size_t parse_name(const char *name, int64_t *time_ms)
{
    const size_t length =
        strspn(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_");
    if (length > DIRECTORY_MAX_KIND || name[length] != '-')
        return 0;
    int64_t time_ns;
    const char *const rest = file_time_parse(name + length + 1, &time_ns);
    if (!rest || strcmp(rest, ".pb.gz") != 0)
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
    const size_t length = parse_name(name, &time_ms);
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
    const bool is_future = time_ms > (now.unix_ns + CLOCK_SLACK_NS) / NS_PER_MS;
    enqueue(is_future ? &sweeper->future : &sweeper->past, file);
}

static void list(struct sweeper *sweeper, struct sweep_moment now)
{
    sweeper_free(sweeper);
    sweeper->bytes = 0;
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

/* Deletes while the directory is too big, or the oldest file is from before `before_ms`. Returns
 * whether it emptied the queue and got somewhere, so that another listing is worthwhile. */
static bool drain(struct sweeper *sweeper, struct file_queue *queue, int64_t before_ms)
{
    bool has_deleted = false;
    for (; queue->oldest.count > 0; queue->oldest.count--) {
        const struct stored_file *const file = &queue->oldest.items[queue->oldest.count - 1];
        if (file->time_ms >= before_ms && !is_too_big(sweeper))
            return false;
        char name[NAME_MAX + 1];
        snprintf(name, sizeof name, "%s-%s.pb.gz", interner_text(&sweeper->kinds, file->kind),
                 file_time_format(file->time_ms).text);
        struct stat status;
        if (stat_own(sweeper, name, &status) && unlinkat(sweeper->directory->fd, name, 0) != 0 &&
            errno != ENOENT) {
            log_line("cannot delete old profiles in '%s': %m", sweeper->directory->path);
            continue;
        }
        sweeper->bytes -= file->bytes;
        has_deleted = true;
    }
    return has_deleted;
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
    while (drain(sweeper, &sweeper->future, 0) || drain(sweeper, &sweeper->past, before_ms))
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
}
