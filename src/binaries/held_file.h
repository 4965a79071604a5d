/* held_file.h: a binary's file, which any thread may read. It is kept open if descriptors
 * allow, and is otherwise found again by its path. */
#ifndef WICK_BINARIES_HELD_FILE_H
#define WICK_BINARIES_HELD_FILE_H

#include "binaries/file.h"
#include "symbols/debug_files/private_folders.h"

#include <stdatomic.h>

/* Nothing in it changes, but for the count and what `fd` leads to. */
struct held_file {
    _Atomic unsigned users;
    int fd;       /* -1 if it is not kept open. */
    dev_t device; /* These three of the original, even once `fd` is a copy. */
    ino_t inode;
    uid_t owner;
    off_t size;
    bool is_from_memory; /* Only what was loaded of it. */
    struct binary_headers headers;
    struct private_folders folders; /* Set, if at all, before it is shared. */
    char path[];
};

/* Takes over `fd`, and finds the file's real path: the given one stands in for a file with none.
 * Returns NULL, with `fd` closed, if memory ran out. */
struct held_file *held_file_new(int fd, const struct binary_headers *headers, const char *path,
                                bool is_from_memory);

/* The same file without a descriptor, or NULL if paths do not lead to it and its folders. */
struct held_file *held_file_closed(const struct held_file *file);

/* Both take NULL. */
struct held_file *held_file_share(struct held_file *file);
void held_file_release(struct held_file *file);

/* A new descriptor, or -1. errno is ESTALE if the file was overwritten, replaced or removed. */
int held_file_open(const struct held_file *file);

/* Has `fd` lead to a copy, which whoever overwrites the original cannot reach. It may be slow. */
void held_file_protect(const struct held_file *file);

#endif
