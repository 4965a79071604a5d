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

enum { PROCFS_STATUS_BYTES = 16384 };

/* The number after "KEY:" in /proc/PID/status, or -1. */
int64_t procfs_status_number(pid_t pid, const char *key);

/* The letter for its state, such as 'R' or 'T', or 0. */
char procfs_state(pid_t pid);

/* The text after "KEY:" and its tab in such a file, or "". */
const char *procfs_status_value(const char *status, const char *key);

#endif
