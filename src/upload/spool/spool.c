#include "upload/spool/spool.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/units.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <libgen.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#define NAME_PATTERN "+([0-9])-+([0-9])-+([0-9]).upload"
#define DAMAGED ".damaged"
#define STALE_DRAFT_NS (3600 * NS_PER_SECOND)

enum { BLOCK_BYTES = 4096, MAX_REMAKES = 3, MAX_HELD_FILES = 256, MAX_HELD_BYTES = 8 << 20 };

/* One that the disk did not take. */
struct held_file {
    struct spool_name name;
    int fd; /* A memfd. */
};

struct spool {
    char path[PATH_MAX];
    int fd; /* Keeps its number when the folder is made again. */
    uint64_t max_bytes;

    pthread_mutex_t shown_lock; /* Never held over the disk. */
    struct spool_totals shown;

    pthread_mutex_t lock;   /* For the rest. */
    unsigned n_new_folders; /* From this one up, whose own entries are not yet synced. */
    int64_t last_time_ns;
    uint64_t used_bytes; /* Of the disk, in whole blocks, with what was set aside. */
    struct spool_totals totals;
    VEC(struct held_file) held;
    uint64_t held_bytes;
};

static uint64_t size_of(const struct spool_name *name)
{
    return strtoull(strrchr(name->text, '-') + 1, NULL, 10);
}

static uint64_t room_for(const struct spool_name *name)
{
    return roundup(size_of(name), BLOCK_BYTES);
}

static bool is_damaged(const struct spool_name *name)
{
    return strstr(name->text, DAMAGED) != NULL;
}

static int oldest_first(const void *a, const void *b)
{
    return strcmp(a, b);
}

static void unlock(struct spool *spool)
{
    pthread_mutex_lock(&spool->shown_lock);
    spool->shown = spool->totals;
    spool->shown.n_in_memory = spool->held.count;
    spool->shown.n_files += spool->held.count;
    spool->shown.bytes += spool->held_bytes;
    pthread_mutex_unlock(&spool->shown_lock);
    pthread_mutex_unlock(&spool->lock);
}

static bool hold(struct spool *spool, const struct spool_name *name, const byte_vec *bytes)
{
    if (spool->held.count == MAX_HELD_FILES || spool->held_bytes + bytes->count > MAX_HELD_BYTES)
        return false;
    const int fd = memfd_create("wick-upload", MFD_CLOEXEC);
    const bool is_held = fd >= 0 && file_write_all(fd, bytes->items, bytes->count) &&
                         vec_push(&spool->held, (struct held_file){*name, fd});
    if (is_held)
        spool->held_bytes += bytes->count;
    else if (fd >= 0)
        close(fd);
    return is_held;
}

static struct held_file *find_held(const struct spool *spool, const struct spool_name *name)
{
    vec_for_each (file, &spool->held)
        if (strcmp(file->name.text, name->text) == 0)
            return file;
    return NULL;
}

static bool make_folder(struct spool *spool)
{
    char copy[PATH_MAX];
    unsigned n_missing = 0;
    for (char *path = memcpy(copy, spool->path, sizeof copy);
         path[1] && access(path, F_OK) != 0 && errno == ENOENT; path = dirname(path))
        n_missing++;
    spool->n_new_folders = MAX(spool->n_new_folders, n_missing);
    if (!file_make_parents(spool->path, 0700) || (mkdir(spool->path, 0700) != 0 && errno != EEXIST))
        return false;
    const int fd = open(spool->path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (fd < 0)
        return false;
    struct stat status;
    errno = EPERM;
    const bool is_own = fstat(fd, &status) == 0 && status.st_uid == geteuid() &&
                        (!(status.st_mode & 077) || fchmod(fd, 0700) == 0);
    if (is_own && spool->fd < 0) {
        spool->fd = fd;
        return true;
    }
    const bool is_made = is_own && dup3(fd, spool->fd, O_CLOEXEC) >= 0;
    close(fd);
    return is_made;
}

/* A file outlasts a power cut only if every folder on the way to it does. */
static void sync_folders(struct spool *spool)
{
    fsync(spool->fd);
    char above[PATH_MAX] = "";
    for (char *end = above; spool->n_new_folders > 0 && end < above + PATH_MAX - sizeof "../";
         spool->n_new_folders--) {
        end = stpcpy(end, "../");
        const int fd = openat(spool->fd, above, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
        if (fd >= 0) {
            fsync(fd);
            close(fd);
        }
    }
}

/* With no `bytes`, only tries whether it could. */
static bool write_file(struct spool *spool, const struct spool_name *name, const byte_vec *bytes)
{
    char draft[sizeof name->text + 1];
    snprintf(draft, sizeof draft, ".%s", name->text);
    int fd = -1;
    errno = ENOENT;
    for (int i = 0; fd < 0 && errno == ENOENT && i <= MAX_REMAKES; i++)
        if ((i == 0 && spool->fd >= 0) || make_folder(spool))
            fd = openat(spool->fd, draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0)
        return false;
    const bool is_written =
        !bytes || (file_write_all(fd, bytes->items, bytes->count) && fsync(fd) == 0);
    const bool is_whole = close(fd) == 0 && is_written;
    if (is_whole && bytes && renameat(spool->fd, draft, spool->fd, name->text) == 0) {
        sync_folders(spool);
        return true;
    }
    const int error = errno;
    unlinkat(spool->fd, draft, 0);
    errno = error;
    return is_whole && !bytes;
}

static struct spool_name name_next(struct spool *spool, size_t size)
{
    const int64_t now = clock_ns(CLOCK_REALTIME);
    spool->last_time_ns = MAX(now, spool->last_time_ns + 1);
    struct spool_name name;
    snprintf(name.text, sizeof name.text, "%020" PRId64 "-%d-%zu.upload", spool->last_time_ns,
             getpid(), size);
    return name;
}

/* With the lock held. Lists the folder, in no order, and counts afresh. */
static bool scan(struct spool *spool, spool_names *names)
{
    const int fd = openat(spool->fd, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    DIR *const folder = fd < 0 ? NULL : fdopendir(fd);
    if (!folder && fd >= 0)
        close(fd);
    if (!folder && errno != ENOENT)
        return false;
    bool fits = true;
    names->count = 0;
    spool->used_bytes = spool->totals.n_files = spool->totals.bytes = 0;
    for (const struct dirent *entry; fits && folder && (entry = readdir(folder));) {
        struct spool_name name;
        if (!memccpy(name.text, entry->d_name, '\0', sizeof name.text) ||
            fnmatch("?(.)" NAME_PATTERN "?(" DAMAGED ")", name.text, FNM_EXTMATCH) != 0)
            continue;
        if (name.text[0] == '.') {
            if (strtoll(name.text + 1, NULL, 10) < clock_ns(CLOCK_REALTIME) - STALE_DRAFT_NS)
                unlinkat(spool->fd, name.text, 0);
            continue;
        }
        fits = vec_push(names, name);
        spool->used_bytes += room_for(&name);
        spool->totals.n_files += !is_damaged(&name);
        spool->totals.bytes += is_damaged(&name) ? 0 : size_of(&name);
    }
    if (folder)
        closedir(folder);
    return fits;
}

int spool_open(const char *path, int64_t max_bytes, bool must_open, struct spool **spool,
               struct wick_error *err)
{
    struct spool *const made = malloc(sizeof *made);
    *spool = NULL;
    if (!made)
        return wick_fail_memory(err);
    *made = (struct spool){.fd = -1,
                           .max_bytes = (uint64_t)max_bytes,
                           .shown_lock = PTHREAD_MUTEX_INITIALIZER,
                           .lock = PTHREAD_MUTEX_INITIALIZER};
    snprintf(made->path, sizeof made->path, "%s", path);
    const struct spool_name trial = name_next(made, 0);
    if (!write_file(made, &trial, NULL) && errno != ENOSPC && errno != EDQUOT && !must_open) {
        error_set(err, WICK_ERR_SYSTEM,
                  "cannot keep uploads in '%s': %s; name a directory of your own with --spool DIR",
                  path, strerror(errno));
        spool_close(made);
        return WICK_ERR_SYSTEM;
    }
    spool_names names = {0};
    spool_list(made, &names);
    vec_free(&names);
    *spool = made;
    return WICK_OK;
}

void spool_tidy(const struct spool *spool)
{
    rmdir(spool->path);
}

void spool_close(struct spool *spool)
{
    if (!spool)
        return;
    vec_for_each (file, &spool->held)
        close(file->fd);
    vec_free(&spool->held);
    if (spool->fd >= 0)
        close(spool->fd);
    free(spool);
}

const char *spool_path(const struct spool *spool)
{
    return spool->path;
}

struct spool_totals spool_get_totals(struct spool *spool)
{
    pthread_mutex_lock(&spool->shown_lock);
    const struct spool_totals totals = spool->shown;
    pthread_mutex_unlock(&spool->shown_lock);
    return totals;
}

static int claim_file(const struct spool *spool, const struct spool_name *name)
{
    const int fd = openat(spool->fd, name->text, O_RDWR | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        return -1;
    /* A file system with no locks still serves one process. Whoever had the lock may have removed
     * the file. */
    const bool is_taken = flock(fd, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    if (!is_taken && faccessat(spool->fd, name->text, F_OK, 0) == 0)
        return fd;
    close(fd);
    errno = is_taken ? EWOULDBLOCK : ENOENT;
    return -1;
}

static void count_out(struct spool *spool, const struct spool_name *name, bool frees_room)
{
    spool->used_bytes -= frees_room ? MIN(room_for(name), spool->used_bytes) : 0;
    if (is_damaged(name))
        return;
    spool->totals.n_files -= spool->totals.n_files > 0;
    spool->totals.bytes -= MIN(size_of(name), spool->totals.bytes);
}

/* Frees a sixteenth more than is needed, so that a full spool is not listed for every file. */
static void make_room(struct spool *spool, uint64_t needed)
{
    spool_names names = {0};
    if (spool->used_bytes + needed > spool->max_bytes && scan(spool, &names) && names.count > 0 &&
        spool->used_bytes + needed > spool->max_bytes) {
        qsort(names.items, names.count, sizeof *names.items, oldest_first);
        for (size_t i = 0;
             i < names.count && spool->used_bytes + needed > spool->max_bytes / 16 * 15; i++) {
            const int fd = claim_file(spool, &names.items[i]);
            if (fd < 0)
                continue;
            if (unlinkat(spool->fd, names.items[i].text, 0) == 0) {
                count_out(spool, &names.items[i], true);
                spool->totals.n_evicted += !is_damaged(&names.items[i]);
            }
            close(fd);
        }
    }
    vec_free(&names);
}

int spool_add(struct spool *spool, const byte_vec *bytes, int *disk_error, struct wick_error *err)
{
    *disk_error = 0;
    if (bytes->count > spool->max_bytes)
        return wick_fail(err, WICK_ERR_LIMIT,
                         "it is larger than the spool's %s; raise --spool-size",
                         units_format((int64_t)spool->max_bytes, "bytes").text);
    int status = WICK_OK;
    pthread_mutex_lock(&spool->lock);
    const struct spool_name name = name_next(spool, bytes->count);
    make_room(spool, room_for(&name));
    if (write_file(spool, &name, bytes)) {
        spool->used_bytes += room_for(&name);
        spool->totals.n_files++;
        spool->totals.bytes += bytes->count;
    } else {
        *disk_error = errno;
        if (!hold(spool, &name, bytes))
            status = wick_fail(err, WICK_ERR_SYSTEM, "cannot write to %s: %s", spool->path,
                               strerror(*disk_error));
    }
    unlock(spool);
    return status;
}

bool spool_list(struct spool *spool, spool_names *names)
{
    pthread_mutex_lock(&spool->lock);
    names->count = 0;
    bool is_whole = spool->fd < 0 || scan(spool, names);
    vec_for_each (file, &spool->held)
        is_whole &= vec_push(names, file->name);
    unlock(spool);
    size_t n_kept = 0;
    vec_for_each (name, names)
        if (!is_damaged(name))
            names->items[n_kept++] = *name;
    names->count = n_kept;
    if (n_kept > 0)
        qsort(names->items, n_kept, sizeof *names->items, oldest_first);
    return is_whole;
}

int spool_claim(struct spool *spool, const struct spool_name *name)
{
    pthread_mutex_lock(&spool->lock);
    const struct held_file *const held = find_held(spool, name);
    if (held)
        lseek(held->fd, 0, SEEK_SET);
    const int fd = held ? fcntl(held->fd, F_DUPFD_CLOEXEC, 0) : claim_file(spool, name);
    unlock(spool);
    return fd;
}

static bool take_out(struct spool *spool, const struct spool_name *name, const char *new_name)
{
    pthread_mutex_lock(&spool->lock);
    struct held_file *const held = find_held(spool, name);
    bool is_out = true;
    if (held) {
        close(held->fd);
        spool->held_bytes -= size_of(name);
        *held = spool->held.items[--spool->held.count];
    } else {
        is_out = (new_name ? renameat(spool->fd, name->text, spool->fd, new_name)
                           : unlinkat(spool->fd, name->text, 0)) == 0 ||
                 errno == ENOENT;
        if (is_out)
            count_out(spool, name, !new_name);
    }
    unlock(spool);
    return is_out;
}

bool spool_remove(struct spool *spool, const struct spool_name *name)
{
    return take_out(spool, name, NULL);
}

void spool_sync(const struct spool *spool)
{
    fsync(spool->fd);
}

bool spool_set_aside(struct spool *spool, const struct spool_name *name)
{
    char new_name[sizeof name->text + sizeof DAMAGED];
    snprintf(new_name, sizeof new_name, "%s" DAMAGED, name->text);
    return take_out(spool, name, new_name);
}
