/* thread.h: what /proc says about one thread of another process, without waking it.
 * Ids are in the reader's own pid namespace. */
#ifndef WICK_PROC_THREAD_H
#define WICK_PROC_THREAD_H

#include "base/error.h"
#include "base/vec.h"

#include <stdint.h>
#include <sys/types.h>

enum remote_result {
    REMOTE_OK,
    REMOTE_RUNNING, /* On a CPU or waiting for one, or it ran while it was being read. */
    REMOTE_GONE,
    REMOTE_DENIED, /* `remote_explain_denial` says why. */
};

enum { REMOTE_NO_CALL = -1, REMOTE_CALL_ARGUMENTS = 6, REMOTE_NAME_BYTES = 64 };

/* Where a thread entered the kernel. */
struct remote_call {
    int64_t number; /* REMOTE_NO_CALL for a page fault or a stop in its own code. */
    uint64_t arguments[REMOTE_CALL_ARGUMENTS];
    uint64_t sp, pc;
};

/* While these stay equal, the thread has not run. All 0 if the kernel keeps no such counts. */
struct remote_schedule {
    uint64_t run_ns;
    uint64_t runnable_ns; /* Spent waiting for a CPU. */
    uint64_t n_runs;
};

struct remote_status {
    char name[REMOTE_NAME_BYTES]; /* Any bytes, ending with a NUL. */
    char state;                   /* 'R', 'S', 'D', 'T', 't', 'Z' and so on. */
    int cpu;                      /* Where it last ran, or -1. */
    int64_t began_ns;             /* On the monotonic clock, to 10 ms. */
};

typedef VEC(pid_t) tid_vec;

/* Opening a thread's file costs as much as reading it, so a frequent reader keeps it open. */
enum remote_file { REMOTE_SCHEDSTAT, REMOTE_STATUS, REMOTE_SYSCALL, REMOTE_FILES };
struct remote_files {
    int fds[REMOTE_FILES]; /* -1 for one that is opened each time. */
};

/* Replaces the contents of `tids`. Returns false if the process is gone or memory ran out. */
bool remote_list_threads(pid_t pid, tid_vec *tids);

/* The same for the children of all its threads. */
bool remote_list_children(pid_t pid, tid_vec *children);

/* Reads /proc/PID/task/TID/NAME as `procfs_read` does, and keeps errno. */
ssize_t remote_thread_file(pid_t pid, pid_t tid, const char *name, char *out, size_t size);

/* Gives a descriptor for `struct remote_files`, or -1. */
int remote_thread_open(pid_t pid, pid_t tid, enum remote_file file);

/* As `remote_thread_file`. Here and below, `kept` may be NULL. */
ssize_t remote_thread_read(pid_t pid, pid_t tid, const struct remote_files *kept,
                           enum remote_file file, char *out, size_t size);

/* Needs the right to trace the process. */
enum remote_result remote_thread_call(pid_t pid, pid_t tid, const struct remote_files *kept,
                                      struct remote_call *call);

/* These need no such right. They return false if the thread is gone. */
bool remote_thread_schedule(pid_t pid, pid_t tid, const struct remote_files *kept,
                            struct remote_schedule *schedule);
bool remote_thread_status(pid_t pid, pid_t tid, struct remote_status *status);

/* The thread's id in its own pid namespace, or 0. */
pid_t remote_thread_inner_id(pid_t pid, pid_t tid);

/* Where the thread's list of robust mutexes is, or 0. glibc has it in the thread's descriptor,
 * whose address /proc does not show. */
uint64_t remote_thread_robust_list(pid_t tid);

/* Says why the process cannot be read, and how to allow it. Returns the error's code. */
int remote_explain_denial(pid_t pid, struct wick_error *err);

/* Such as "futex", or NULL if the number is unknown. */
const char *remote_call_name(int64_t number);

#endif
