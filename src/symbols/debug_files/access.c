#include "symbols/debug_files/access.h"

#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool access_is_peer(uid_t user)
{
    return user == 0 || user == geteuid();
}

bool access_allows(uid_t user, const char *path, dev_t device, ino_t inode)
{
    struct stat status;
    char above[PATH_MAX];
    if (path[0] != '/' || !memccpy(above, path, '\0', sizeof above) || lstat(path, &status) != 0 ||
        status.st_dev != device || status.st_ino != inode)
        return false;
    if (status.st_uid == user)
        return true;
    if (!(status.st_mode & S_IROTH))
        return false;
    for (char *slash; (slash = strrchr(above, '/')) != above;) {
        *slash = '\0';
        if (lstat(above, &status) != 0 || !S_ISDIR(status.st_mode) ||
            (status.st_uid != user && !(status.st_mode & S_IXOTH)))
            return false;
    }
    return true;
}
