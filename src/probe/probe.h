/* probe.h: the state of the probe in one process, which every feature reads.
 *
 * The probe is a guest. It starts no thread, keeps no descriptor, prints nothing and never aborts.
 * What it cannot do, it counts, and the agent tells the user. */
#ifndef WICK_PROBE_PROBE_H
#define WICK_PROBE_PROBE_H

#include "arena/layout.h"
#include "arena/settings.h"
#include "sys/probe_calls.h"
#include "sys/raw_syscall.h"

#include <sys/types.h>
#include <time.h>

/* A field that another thread may be changing. */
#define PEEK(field) __atomic_load_n(&(field), __ATOMIC_RELAXED)

/* Marks a function that stands in for libc's. */
#define HOOK __attribute__((visibility("default")))
/* Thread-local data that a signal handler may use: reaching it never allocates. */
#define PROBE_LOCAL __thread __attribute__((tls_model("initial-exec")))
/* Zeroed data of a kilobyte or more. It is kept apart so that the small variables share two pages:
 * each page that is touched costs every new process a fault. */
#define PROBE_TABLE __attribute__((section(".bss.tables")))

struct probe {
    _Atomic bool is_active;
    /* NULL until this process has reached an agent. After a stop it leads to memory that nobody
     * reads, since other threads may still be writing. */
    struct arena *arena;
    /* The arena's address plus the logarithm of its ring's words, which must be read as one. */
    _Atomic uintptr_t sized_arena;
    struct settings settings;
    struct argument_hashes arguments;
    bool in_tree;      /* The settings are valid, so the programs that we start are followed. */
    bool is_in_front;  /* Of libc (loading.h). */
    bool is_duplicate; /* Another copy of the library was loaded earlier. */
    /* Threads and signals are kept ready for sampling. That stays so from a linked program's start,
     * or else from the first recording; until one begins, no timer is armed. */
    bool is_following;
    bool has_had_threads; /* That the probe has met. */
    bool records_heap;
    bool has_sites; /* The arena's file has room for them. */
    pid_t pid;
    _Atomic pid_t changing_pid;  /* The lock on starting and stopping (process_lock.h). */
    _Atomic uint32_t generation; /* Counts the arenas of this process and its ancestors by fork. */
    /* A seccomp filter may kill for any system call of ours, so none is made any more. */
    _Atomic bool confined;
};

extern struct probe probe;

/* All of these are async-signal-safe. */

static inline bool probe_is_active(void)
{
    return probe.is_active;
}

/* Call before any system call. It heeds the agent, which watches for filters that no hook saw. */
static inline bool probe_is_confined(void)
{
    if (!probe.confined && probe.arena && probe.arena->advice.confinement == ARENA_CONFINED) {
        probe.confined = true;
        probe.is_active = false;
    }
    return probe.confined;
}

/* False in the child of vfork, which shares our memory, or of a raw clone. */
static inline bool probe_owns_process(void)
{
    return probe_is_confined() || raw_syscall(SYS_getpid) == probe.pid;
}

/* Sleeps for a moment, between looks at something that another thread or process will change. */
static inline void probe_nap(void)
{
    enum { NAP_NS = 200 * 1000 };
    if (!probe_is_confined())
        raw_syscall(SYS_nanosleep, &(struct timespec){.tv_nsec = NAP_NS}, NULL);
}

static inline void probe_count(enum arena_counter counter, uint64_t amount)
{
    if (probe.arena)
        atomic_fetch_add_explicit(&probe.arena->counters[counter], amount, memory_order_relaxed);
}

/* Appends a record, rounded up to whole words. Returns false if the ring is full. */
static inline bool probe_record(enum record_type type, const void *payload, size_t size)
{
    const uintptr_t sized = probe.sized_arena;
    struct arena *const arena = (struct arena *)(sized - sized % 64);
    return ring_push(&arena->ring, (size_t)1 << sized % 64, type, payload, (size + 7) / 8);
}

#endif
