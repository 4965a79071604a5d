/* binaries.h: every ELF file that the tree has loaded, held open from first sight, because a
 * deploy may replace it and a build may delete it long before its names are needed.
 *
 * A process may name any file, and the agent may be able to read more than it can. So a process of
 * another user shares a binary only if that user can read the file, or has it open or mapped.
 * Otherwise it gets a binary of the user's own, with nothing but what the process itself gives. */
#ifndef WICK_BINARIES_BINARIES_H
#define WICK_BINARIES_BINARIES_H

#include "base/hash_index.h"
#include "base/vec.h"
#include "binaries/file.h"
#include "binaries/name_cache.h"

/* The audience of a binary whose file the agent may look for. */
enum { BINARY_SHARED = 0 };

/* For a process that was root, and ended before the agent could see whether it still was. It shares
 * what every user can read, and what the tree is known to have loaded. */
#define BINARY_UNKNOWN_USER ((uid_t)-1)

struct binary {
    uint32_t number;   /* Its place in `struct binaries`. */
    uint32_t serial;   /* Unlike the number, it is not reused. */
    char *loader_path; /* NULL if the place is free. */
    char *path;        /* Where the file really was. */
    struct binary_headers headers;
    uint64_t bias, start, end; /* As first seen. All processes' frames are shown there. */

    int fd;       /* -1 if the file could not be had. */
    dev_t device; /* These two of the original, if `fd` is a copy. */
    ino_t inode;
    off_t copied_bytes;
    uid_t audience;
    uid_t proven_reader;  /* The last user that was found able to read the file, or 0. */
    unsigned idle_sweeps; /* Set it to 0 to keep a binary that has no users. */
    bool from_memory;     /* Only what was loaded of it. */
    bool was_loaded;      /* By a process whose user was known. */
    bool keeps_user;      /* Found to be a program with no call that changes its user. */
    bool is_executable;
    bool is_probe;
    bool sampled;
    struct symbolizer *symbolizer;               /* For naming.c. */
    int64_t keep_until_ns, keep_if_opened_by_ns; /* For symbol_tables.c. */
    size_t users;                                /* Live processes. */
};

/* A zeroed one is empty. */
struct binaries {
    VEC(struct binary *) all;
    struct hash_index by_identity;
    size_t first_free; /* No lower place is. */
    uint32_t next_serial;
    size_t n_open;
    off_t copied_bytes;
    struct name_cache names; /* For naming.c. */
};

/* Returns the binary for a process's module, with one more user; NULL if memory ran out or there
 * are too many. `offered` is a file that may be the right one, or -1; it stays the caller's. */
struct binary *binaries_acquire(struct binaries *binaries, pid_t pid, uid_t user,
                                const struct module_record *module, int offered);

/* The same for a file that a process has mapped but not yet named. NULL if it is not ELF. */
struct binary *binaries_acquire_file(struct binaries *binaries, pid_t pid, const char *path);

void binaries_release(struct binaries *binaries, struct binary *binary);

/* Gives a file to the binaries that it is right for and that lack theirs. It stays the caller's. */
void binaries_offer(struct binaries *binaries, int fd, uid_t user);

/* Call when a sample first lands in a binary. */
void binaries_keep(struct binaries *binaries, struct binary *binary);

/* Forgets the binaries that have been idle for a few calls. */
void binaries_sweep(struct binaries *binaries);

void binaries_free(struct binaries *binaries);

#endif
