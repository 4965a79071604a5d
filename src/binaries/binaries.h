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
#include "base/worker.h"
#include "binaries/held_file.h"
#include "binaries/interpreter.h"
#include "proc/maps.h"

/* The audience of a binary whose file the agent may look for. */
enum { BINARY_SHARED = 0 };

/* For a process that was root, and ended before the kernel could say whether it still was. It
 * shares what every user can read, and what the tree is known to have loaded. */
#define BINARY_UNKNOWN_USER ((uid_t)-1)

struct binary {
    uint32_t number;   /* Its place in `struct binaries`. */
    uint32_t serial;   /* Unlike the number, it is not reused. */
    char *loader_path; /* NULL if the place is free. */
    struct image_identity identity;
    struct held_file *file;    /* NULL if it could not be had. */
    uint64_t bias, start, end; /* As first seen. All processes' frames are shown there. */

    off_t copied_bytes;
    uid_t audience;
    uid_t proven_reader;  /* The last user that was found able to read the file, or 0. */
    unsigned idle_sweeps; /* Set it to 0 to keep a binary that has no users. */
    bool was_loaded;      /* By a process whose user was known. */
    bool is_executable;
    bool is_probe;
    bool sampled;
    struct binary_interpreter interpreter; /* See `binary_has_interpreter`. */
    size_t users;                          /* Live processes. */
};

/* A zeroed one is empty. */
struct binaries {
    VEC(struct binary *) all;
    struct hash_index by_identity;
    size_t first_free; /* No lower place is. */
    uint32_t next_serial;
    size_t n_open, max_open;
    size_t next_to_close;
    off_t copied_bytes;
    struct worker *copier; /* Copies sampled files out of harm's way. If NULL, none is copied. */
};

/* Where its file really was, or else what the loader calls it. */
const char *binary_path(const struct binary *binary);

/* Whether it holds an interpreter that wick knows. */
bool binary_has_interpreter(struct binary *binary);

/* Returns the binary for a process's module, with one more user; NULL if memory ran out or there
 * are too many. `offered` is a file that may be the right one, or -1; it stays the caller's. */
struct binary *binaries_acquire(struct binaries *binaries, pid_t pid, uid_t user,
                                const struct module_record *module, int offered);

/* The same for a file that a process has mapped but not yet named. NULL if it is not ELF. */
struct binary *binaries_acquire_file(struct binaries *binaries, pid_t pid, uid_t user,
                                     const struct mapping *mapping);

void binaries_release(struct binaries *binaries, struct binary *binary);

/* Gives a file to the binaries that it is right for and that lack theirs. It stays the caller's.
 * `user` sent it, as the kernel says. */
void binaries_offer(struct binaries *binaries, int fd, uid_t user);

/* Call when a sample first lands in a binary. */
void binaries_keep(struct binaries *binaries, struct binary *binary);

/* Forgets the binaries that have been idle for a few calls. */
void binaries_sweep(struct binaries *binaries);

void binaries_free(struct binaries *binaries);

#endif
