/* layout.h: the arena, which one profiled process shares with the agent.
 *
 * The probe creates it as a sealed memfd, when a program starts and in the child of each fork, and
 * passes it to the agent in a hello message. The agent's mapping outlives the process, so nothing
 * has to be flushed at exit. The process may scribble on any of it: the agent trusts no byte.
 *
 * An arena is a `struct arena`, ending in a ring of records (ring.h), and then the sites (sites.h).
 * Any change to this file, the messages or the settings needs a new ARENA_VERSION; the two ends
 * talk only if theirs are equal.
 */
#ifndef WICK_ARENA_LAYOUT_H
#define WICK_ARENA_LAYOUT_H

#include "arena/ring.h"
#include "sys/image.h"
#include "sys/thread_status.h"

#ifndef ARENA_VERSION /* A test builds another. */
#define ARENA_VERSION 5
#endif

enum {
    ARENA_MAX_FRAMES = 1024, /* A deeper stack keeps its leaf end. */
    ARENA_MAX_MODULES = 4096,
    ARENA_NAME_BYTES = 16, /* The kernel's limit for a thread's name. */
    ARENA_PATH_BYTES = 4096,
    ARENA_ARGUMENT_WORDS = 32,
    ARENA_LARGE_BYTES = 8 << 20,
};

/* Everything that the probe could not do. Each only grows. */
enum arena_counter {
    COUNTER_LOST_CPU_PERIODS,   /* The ring was full. */
    COUNTER_UNSAMPLED_THREADS,  /* No timer or no memory to be had. */
    COUNTER_TICK_ONLY_THREADS,  /* No perf clock to be had. */
    COUNTER_SIGNAL_CONFLICTS,   /* The host took both of the probe's signals for itself. */
    COUNTER_UNREACHED_CHILDREN, /* Forked children that could not make an arena or hand it over. */
    COUNTER_SECCOMP_STOPS,      /* The probe stopped because of a seccomp filter. */
    COUNTER_UNHOOKED_ALLOCATOR, /* The loader's tables could not be written. */
    COUNTER_SANITIZED,          /* The allocator is a sanitizer's. */
    COUNTER_NO_LEDGER,          /* No room for the sites. */
    COUNTER_SHORTENED_SITES,    /* Samples that found the sites nearly full. */
    COUNTER_THINNED_BLOCKS,     /* Times that the table of live blocks was full. */
    COUNTER_UNTRACKED_MEMORY,   /* Blocks and mappings for which no memory could be had. */
    COUNTER_UNLISTED_RANGES,    /* Those for whose addresses the sites had no room. */
    COUNTER_UNBLAMED_WAITS,     /* Other contended locks had their slots. */
    COUNTER_REFUSED_LABELS,     /* No key, a key of wick's own, or no room in the set. */
    COUNTER_MENDED_LABELS,      /* Too long, or not UTF-8. */
    COUNTER_OVERFLOWED_LABELS,  /* Samples whose labels had one value too many. */
    COUNTER_SPANS_ENDED_TWICE,
    COUNTER_SPANS_OUT_OF_ORDER,
    COUNTER_SPANS_ON_OTHER_THREAD,
    COUNTER_SPANS_NEVER_ENDED,
    COUNTER_SPANS_TOO_DEEP,
    COUNTER_SPANS_WITHOUT_ROOM,
    COUNTER_UNHOOKED,           /* The library was loaded too late to stand in front of libc. */
    COUNTER_STARTED_LATE,       /* Profiling began after the program had. */
    COUNTER_UNHOOKED_LIBRARIES, /* By RTLD_DEEPBIND or dlmopen. */
    COUNTER_OTHER_NAMESPACES,
    COUNTER_UNREAD_INTERPRETER, /* Samples: a filter forbids it, or there is no room for names. */
    COUNTER_UNNAMED_FUNCTIONS,  /* Samples that found the table of functions full. */

    /* Their totals are kept, but they came too fast for a RECORD_INTERVAL. */
    COUNTER_UNTIMED_WAITS,
    COUNTER_UNTIMED_HOLDS,
    COUNTER_UNTIMED_SPANS,
    ARENA_COUNTERS
};

/* Whether CPU samples are wanted (probe/cpu/idle.h). In a new arena they are. */
struct arena_demand {
    /* The agent's: 0 while they are; else when they will be, on the monotonic clock, or INT64_MAX.
     */
    _Atomic int64_t rests_until_ns;
    _Atomic int64_t n_dozing; /* The probe's: threads whose timers are slowed. */
    /* The process's CPU clock when they became wanted, or 0. Whoever replaces it, at either end,
     * accounts for the time since. */
    _Atomic int64_t owed_from_cpu_ns;
};

/* No likely scribble. */
#define ARENA_CONFINED UINT64_C(0x64656e69666e6f63)

/* ELF addresses, as `interpreter_open` takes them. The id is set last. */
struct interpreter_place {
    _Atomic uint64_t module_id, state, version;
};

/* What the agent learns from /proc, so that the probe need make no system call for it. */
struct arena_advice {
    /* ARENA_CONFINED once the process has more seccomp filters than `n_known_filters`. */
    _Atomic uint64_t confinement;
    _Atomic uint32_t n_renames; /* Grows when a thread has another name than its samples show. */
    _Atomic int32_t new_agent; /* The pid of one that took over, until the probe has let it read. */
    _Atomic int64_t spare_timers; /* The probe counts it down. */
    struct interpreter_place interpreter;
};

/* The words of the arguments that the program started with. */
struct argument_hashes {
    uint32_t
        count; /* 0 if they are unknown, and more than there is room for if they did not fit. */
    uint32_t hashes[ARENA_ARGUMENT_WORDS];
};

static inline uint32_t argument_hash(const char *word, size_t size)
{
    return (uint32_t)image_hash(0, word, size);
}

struct arena {
    _Alignas(64) struct arena_advice advice;
    struct arena_demand demand;
    _Atomic uint64_t n_known_filters; /* The probe raises it before a harmless one is installed. */
    _Atomic uint64_t is_detached;     /* The agent has read it for the last time. */
    int64_t started_ns;               /* On the monotonic clock. */
    int64_t started_cpu_ns;           /* The process's CPU clock as sampling began. */
    uint64_t may_trigger;             /* The program imports `wick_trigger`. */
    _Atomic uint64_t counters[ARENA_COUNTERS];
    _Atomic uint64_t has_used_sites; /* Until then, the agent spares itself their pages. */
    _Atomic uint64_t exports_malloc; /* The executable does. */
    struct argument_hashes arguments;
    uint64_t is_fork;
    /* Either end sets it, at about ARENA_LARGE_BYTES. The probe then fills in the sizes as it
     * exits. */
    _Atomic uint64_t is_large;
    struct memory_sizes exit_sizes;
    _Atomic uint64_t labels_offset; /* From a thread's pointer to its labels; 0 until one is set. */
    struct ring ring;
};

static inline size_t arena_bytes(size_t ring_words)
{
    return sizeof(struct arena) + ring_words * sizeof(uint64_t);
}

enum record_type {
    RECORD_MODULE = 1,
    RECORD_CPU_SAMPLE = 2,
    RECORD_THREAD = 3,
    RECORD_INTERVAL = 4,
};

enum { MODULE_ID_EXECUTABLE = 1 };

/* Gives a module id its meaning, before any frame uses it. May be repeated. */
struct module_record {
    uint64_t id;
    uint64_t bias;
    uint64_t start, end; /* The run-time addresses that it covers. */
    struct image_identity identity;
    char path[]; /* Ends with a NUL. */
};

/* A thread that has ended. Times are as in a CPU sample. */
struct thread_record {
    uint64_t tid;
    int64_t began_ns, ended_ns;
    char name[ARENA_NAME_BYTES];
};

/* When a wait or a span happened. Its site (sites.h) has it among its totals already. */
struct interval_record {
    uint32_t site, tid;
    int64_t ended_ns; /* On the monotonic clock. */
    uint64_t length_ns;
    uint64_t count_parts, amount_ns; /* What it added to the site. */
};

/* A late sample's frames are only what is known anyway. */
enum cpu_lateness {
    CPU_ON_TIME,
    CPU_OVERDUE, /* No sample landed in this time. */
    CPU_BLOCKED, /* The signal was blocked. */
};

/* Frames are as unwind.h packs them, leaf first. */
struct cpu_record {
    uint32_t periods; /* How many sampling periods of CPU time this stands for. */
    uint8_t truncated;
    uint8_t main_thread;
    uint8_t lateness;    /* An `enum cpu_lateness`. */
    uint8_t label_words; /* The thread's labels (labels.h) follow the frames. */
    uint64_t tid;        /* In the process's own namespace. */
    int64_t time_ns;     /* On the monotonic clock, as of the last tick. */
    char thread_name[ARENA_NAME_BYTES];
    uint64_t frames[];
};

#endif
