/* probe.h: the state of the probe in one process, and its link to the agent.
 *
 * The probe is a guest. It starts no thread, keeps no descriptor, prints nothing and never aborts.
 * What it cannot do, it counts, and the agent tells the user. */
#ifndef WICK_PROBE_PROBE_H
#define WICK_PROBE_PROBE_H

#include "arena/layout.h"
#include "arena/raw_syscall.h"
#include "arena/settings.h"

#include <sys/types.h>

/* Marks a function that stands in for libc's. */
#define HOOK __attribute__((visibility("default")))
/* Thread-local data that a signal handler may use: reaching it never allocates. */
#define PROBE_LOCAL __thread __attribute__((tls_model("initial-exec")))

struct probe {
    struct arena *arena; /* NULL if this process has not reached the agent. */
    struct settings settings;
    bool in_tree; /* The settings are valid, so the programs that we start are followed. */
    bool records_heap;
    bool has_sites; /* The arena's file has room for them. */
    pid_t pid;
    uint32_t generation; /* Counts the arenas of this process and its ancestors by fork. */
    /* A seccomp filter may kill for any system call of ours, so none is made any more. */
    _Atomic bool confined;
};

extern struct probe probe;

/* All of these are async-signal-safe. */

static inline bool probe_is_active(void)
{
    return probe.arena && !probe.confined;
}

/* False in the child of vfork, which shares our memory, or of a raw clone. */
static inline bool probe_owns_process(void)
{
    return probe.confined || raw_syscall(SYS_getpid) == probe.pid;
}

static inline void probe_count(enum arena_counter counter, uint64_t amount)
{
    if (probe.arena)
        atomic_fetch_add_explicit(&probe.arena->counters[counter], amount, memory_order_relaxed);
}

/* Appends a record, rounded up to whole words. Returns false if the ring is full. */
static inline bool probe_record(enum record_type type, const void *payload, size_t size)
{
    return ring_push(&probe.arena->ring, probe.settings.ring_words, type, payload, (size + 7) / 8);
}

/* Starts afresh in a new process with one thread and a copy of its parent's memory. */
void probe_after_fork(void);

#endif
