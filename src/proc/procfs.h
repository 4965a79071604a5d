/* procfs.h: what /proc says about another process. It may be gone or out of reach at any time. */
#ifndef WICK_PROC_PROCFS_H
#define WICK_PROC_PROCFS_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* False if /proc is missing, or numbers the processes of another pid namespace. Everything below
 * then fails, rather than describe a stranger. */
bool procfs_is_usable(void);

/* Opens /proc/PID/ followed by the formatted name, for reading. Never blocks. */
int procfs_open(pid_t pid, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Reads up to `size` - 1 bytes of /proc/PID/NAME and adds a NUL. Returns the count, or -1. */
ssize_t procfs_read(pid_t pid, const char *name, char *out, size_t size);

/* The number after "KEY:" in /proc/PID/status, or -1. */
int64_t procfs_status_number(pid_t pid, const char *key);
void procfs_status_numbers(pid_t pid, const char *const *keys, size_t count, int64_t *numbers);

/* The letter for its state, such as 'R' or 'T', or 0. */
char procfs_state(pid_t pid);

struct procfs_mapping {
    uint64_t start, end;
    dev_t device;
    ino_t inode;
    const char *path; /* Ends with " (deleted)" if that is so. */
};

/* Calls `visit` for each executable mapping of a file, until it returns false. */
void procfs_visit_code(pid_t pid, bool (*visit)(const struct procfs_mapping *, void *),
                       void *context);

#endif
