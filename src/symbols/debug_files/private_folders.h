/* private_folders.h: where debug files may be that only a process can name, as in a container.
 * The folders are held open, since its mounts may be gone by the time that names are needed. */
#ifndef WICK_SYMBOLS_DEBUG_FILES_PRIVATE_FOLDERS_H
#define WICK_SYMBOLS_DEBUG_FILES_PRIVATE_FOLDERS_H

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

#define SYSTEM_DEBUG_FOLDER "/usr/lib/debug"

enum private_folder { PRIVATE_OWN, PRIVATE_DEBUG, N_PRIVATE_FOLDERS };

/* A zeroed one has none. */
struct private_folders {
    bool is_held[N_PRIVATE_FOLDERS];
    int fds[N_PRIVATE_FOLDERS];
    uid_t user; /* The process's. Only what that user may read is opened. */
};

/* Holds the folder of the file at `path` and SYSTEM_DEBUG_FOLDER, as the process sees them, where
 * this process sees others there. */
struct private_folders private_folders_hold(pid_t pid, uid_t user, const char *path);
struct private_folders private_folders_copy(const struct private_folders *folders);
void private_folders_close(struct private_folders *folders);
size_t private_folders_count(const struct private_folders *folders);

/* Opens a regular file for reading, by a path with no link or "..". Returns -1 if it cannot. */
int private_folders_open(const struct private_folders *folders, enum private_folder folder,
                         const char *path);

#endif
