/* directory.h: writes profiles into a directory, each whole or not at all. */
#ifndef WICK_STORE_DIRECTORY_H
#define WICK_STORE_DIRECTORY_H

#include <limits.h>
#include <wick/profile.h>

enum { DIRECTORY_MAX_KIND = 64 }; /* Bytes of a kind in a file's name. */

/* Holds a descriptor, so it outlasts a change of working directory and a rename. */
struct directory {
    _Atomic int fd; /* Close-on-exec. -1 while it could not be made. */
    bool is_new;    /* Whether opening it created it. */
    bool wants_lock;
    char path[PATH_MAX]; /* As given, for messages. */
};

/* Names the folder of a run that was given none: wick-profiles/20261225T075901.123Z-COMMAND, with
 * the base name of `command` made safe to paste into a shell. `time_ns` is Unix time. */
void directory_name_run(char path[static PATH_MAX], const char *command, int64_t time_ns);

/* Creates `path` and its parents, private to the user, and proves that a file can be written there.
 * The error gives the cause and the cure. After it, the caller may close the directory or keep it:
 * `directory_write` tries again. */
int directory_open(struct directory *directory, const char *path, struct wick_error *err);

/* The same for a new folder that no other run has, named by `directory_name_run`. */
int directory_open_run(struct directory *directory, const char *command, int64_t time_ns,
                       struct wick_error *err);

/* Writes and syncs KIND-20261225T075901.123Z.pb.gz with mode 0600, named for `time_ns` or the next
 * millisecond that is free. `path`, unless NULL, has room for PATH_MAX bytes and gets the
 * directory's path and the file's name. After a failure, errno has its cause. */
int directory_write(struct directory *directory, const char *kind, int64_t time_ns,
                    const void *bytes, size_t size, char *path, struct wick_error *err);

/* The same for a window's times file, times-20261225T075901.123Z.gz. It is not synced: the profiles
 * do without it. Returns whether it was written. */
bool directory_write_times(const struct directory *directory, int64_t time_ns, const void *bytes,
                           size_t size);

/* Call after writing files, so that their names outlast a power cut. */
void directory_sync(const struct directory *directory);

/* Holds a shared flock on it, by which scripts can wait for this process: now, or once it exists.
 */
void directory_lock(struct directory *directory);

/* The room that a file of this size takes on a disk, in whole blocks. */
int64_t directory_room_for(int64_t size);

/* The room of all that this process has written with `directory_write`. Any thread may ask. */
int64_t directory_bytes_written(void);

/* Removes the directory if it is new and empty, as after a command that could not start. */
void directory_remove_if_empty(const struct directory *directory);

void directory_close(struct directory *directory);

#endif
