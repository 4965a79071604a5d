/* dump.h: every thread of a process as it is now, with no help from the process. Threads are read
 * one after another, so a dump is not of one instant. */
#ifndef WICK_REMOTE_DUMP_DUMP_H
#define WICK_REMOTE_DUMP_DUMP_H

#include "base/interner.h"
#include "binaries/namer.h"
#include "proc/thread_age.h"
#include "remote/process.h"

/* No string is NULL. */
struct dump_frame {
    const char *function, *file, *binary;
    uint64_t address; /* In the binary's ELF file; with no binary, in the process. */
    uint32_t line;
    bool inlined; /* Into the next frame. */
};

/* A stack that one or more threads have. */
struct dump_stack {
    VEC(struct frame) raw;
    VEC(struct dump_frame) frames; /* Leaf first. */
    bool truncated;
    const char *problem; /* Why there are no frames, or NULL. */
};

enum wait_kind { WAIT_NONE, WAIT_MUTEX, WAIT_RWLOCK, WAIT_JOIN };

struct dump_wait {
    enum wait_kind kind;
    uint64_t address;
    const char *variable;            /* NULL unless the lock is in one with a symbol. */
    const struct dump_thread *owner; /* The holder, or the thread being joined. May be NULL. */
    pid_t claimed_owner;             /* As the lock has it, even if there is no such thread. */
    bool timed;
};

struct dump_thread {
    pid_t tid;
    pid_t inner_tid; /* In its own pid namespace. */
    uint64_t robust_list;
    struct remote_status status;
    struct remote_call call;
    bool asleep;
    uint64_t n_runs;
    int64_t state_ns; /* How long it has not run, or THREAD_AGE_UNKNOWN. */
    uint32_t stack;
    struct dump_wait wait;
    struct interned labels; /* As arena/labels.h has them. No bytes if there are none. */
};

/* Neighbours in `dump.order` with the same stack, state, system call and wait. */
struct dump_group {
    size_t first, count;
};

struct dump {
    pid_t pid;
    bool keeps_dispatch_frames;
    struct remote_status status;
    VEC(struct dump_thread) threads;
    VEC(struct dump_stack) stacks;
    VEC(const struct dump_thread *) order;
    VEC(struct dump_group) groups;             /* The largest first. */
    VEC(const struct dump_thread *) deadlocks; /* From each, `wait.owner` leads round a cycle. */

    struct binaries binaries;
    struct namer *namer;
    struct remote_process *remote;
    struct interner texts;
};

/* The caller frees `dump` either way. */
int dump_take(pid_t pid, bool keeps_dispatch_frames, struct dump *dump, struct wick_error *err);
void dump_free(struct dump *dump);

/* Such as "sleeping". */
const char *dump_state_name(const struct dump_thread *thread);

/* The steps of `dump_take`, in order. False means that memory ran out. */
bool dump_name_stacks(struct dump *dump);
bool dump_find_waits(struct dump *dump);
void dump_name_locks(struct dump *dump);

#endif
