/* executable.h: predicts whether the loader will put the probe into a program.
 * Async-signal-safe, and safe in the child of vfork. */
#ifndef WICK_SYS_EXECUTABLE_H
#define WICK_SYS_EXECUTABLE_H

#include <stdbool.h>
#include <stddef.h>

enum executable_kind {
    EXECUTABLE_DYNAMIC,    /* Or unreadable, or in a format that only the kernel knows. */
    EXECUTABLE_MISSING,    /* exec will probably fail. */
    EXECUTABLE_STATIC,     /* No loader runs. */
    EXECUTABLE_PRIVILEGED, /* setuid, setgid or capabilities: the loader ignores LD_PRELOAD. */
    EXECUTABLE_FOREIGN,    /* For another machine or C library: LD_PRELOAD would upset it. */
    /* Only the probe finds the rest. Their numbers are the same in every version. */
    EXECUTABLE_PROBE_UNREADABLE, /* After a chroot or a change of user. */
    EXECUTABLE_OTHER_VERSION,    /* Its probe and the agent cannot work together. */
    EXECUTABLE_BARE_SHELL,       /* For system or popen, in an environment that lacks the probe. */
    EXECUTABLE_OLD_LIBC,
    EXECUTABLE_FILTERED, /* Under a seccomp filter that the probe cannot live with, or has not seen.
                          */
    EXECUTABLE_OTHER_NETWORK, /* No program yet: the sender is about to leave the agent's reach. */
};

/* Follows "#!" lines. `directory` is as for openat; an empty path means that descriptor itself. */
enum executable_kind executable_inspect(int directory, const char *path);

/* Finds the file that execvp would run, given the value of PATH or NULL. */
bool executable_search(const char *name, const char *search_path, char *found, size_t size);

#endif
