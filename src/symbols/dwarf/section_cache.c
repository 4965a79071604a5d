#include "symbols/dwarf/section_cache.h"

#include "base/file.h"
#include "base/hash_index.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/statvfs.h>
#include <unistd.h>

enum { MIN_BYTES = 256 << 10, MAX_BYTES = 256 << 20, SPARE_DISK_BYTES = 1 << 30, NAME_BYTES = 48 };

static bool is_enabled;

void section_cache_enable(void)
{
    is_enabled = true;
}

/* Only installed files are likely to be met again. Returns the folder, or -1. */
static int open_folder(const struct stat *file, uint64_t offset, size_t size, char name[NAME_BYTES])
{
    char path[PATH_MAX];
    struct stat status;
    if (!is_enabled || size < MIN_BYTES || size > MAX_BYTES / 2 || file->st_uid != 0 ||
        file->st_nlink == 0 || !file_cache_path("sections", path))
        return -1;
    const int64_t facts[] = {(int64_t)file->st_dev, (int64_t)file->st_ino, file->st_size,
                             file->st_ctim.tv_sec,  file->st_ctim.tv_nsec, (int64_t)offset};
    snprintf(name, NAME_BYTES, "%016" PRIx64, hash_bytes(facts, sizeof facts));
    if (access(path, F_OK) != 0 && file_make_parents(path, 0755))
        mkdir(path, 0700);
    const int folder = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (folder < 0 ||
        (fstat(folder, &status) == 0 && status.st_uid == geteuid() && !(status.st_mode & 077)))
        return folder;
    close(folder);
    return -1;
}

bool section_cache_map(const struct stat *file, uint64_t offset, void *at, size_t size)
{
    char name[NAME_BYTES];
    struct stat status;
    const int folder = open_folder(file, offset, size, name);
    if (folder < 0)
        return false;
    const int fd = openat(folder, name, O_RDONLY | O_CLOEXEC);
    const bool is_mapped = fd >= 0 && fstat(fd, &status) == 0 && (size_t)status.st_size == size &&
                           mmap(at, size, PROT_READ, MAP_PRIVATE | MAP_FIXED, fd, 0) != MAP_FAILED;
    if (fd >= 0)
        close(fd);
    close(folder);
    return is_mapped;
}

/* Removes the entries that were read longest ago. */
static bool make_room(DIR *folder, size_t size)
{
    for (;;) {
        char oldest[NAME_MAX + 1] = "";
        time_t oldest_time = 0;
        size_t total = size;
        struct stat status;
        rewinddir(folder);
        for (const struct dirent *entry; (entry = readdir(folder));) {
            if (fstatat(dirfd(folder), entry->d_name, &status, 0) != 0 || !S_ISREG(status.st_mode))
                continue;
            total += (size_t)status.st_size;
            if (!*oldest || status.st_atime < oldest_time) {
                snprintf(oldest, sizeof oldest, "%s", entry->d_name);
                oldest_time = status.st_atime;
            }
        }
        if (total <= MAX_BYTES || unlinkat(dirfd(folder), oldest, 0) != 0)
            return total <= MAX_BYTES;
    }
}

void section_cache_store(const struct stat *file, uint64_t offset, const void *bytes, size_t size)
{
    char name[NAME_BYTES], draft[NAME_BYTES + 16];
    struct statvfs disk;
    const int folder = open_folder(file, offset, size, name);
    DIR *const listing = folder >= 0 ? fdopendir(folder) : NULL;
    if (!listing) {
        if (folder >= 0)
            close(folder);
        return;
    }
    snprintf(draft, sizeof draft, "%s.%d", name, getpid());
    const int fd = fstatvfs(folder, &disk) == 0 &&
                           disk.f_bavail * disk.f_frsize > SPARE_DISK_BYTES + size &&
                           make_room(listing, size)
                       ? openat(folder, draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600)
                       : -1;
    if (fd >= 0) {
        if (!file_write_all(fd, bytes, size) || fdatasync(fd) != 0 ||
            renameat(folder, draft, folder, name) != 0)
            unlinkat(folder, draft, 0);
        close(fd);
    }
    closedir(listing);
}
