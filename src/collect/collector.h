/* collector.h: what the sources and captures of one process tree share: its processes, binaries and
 * names, and what has gone wrong. processes.h opens one, and joins the sources to the captures. */
#ifndef WICK_COLLECT_COLLECTOR_H
#define WICK_COLLECT_COLLECTOR_H

#include "binaries/binaries.h"
#include "collect/generated_code.h"
#include "collect/pool.h"
#include "collect/sample.h"
#include "collect/sources/outside/events.h"
#include "collect/stack_table.h"
#include "collect/wall/sampler.h"
#include "proc/kernel_symbols.h"
#include "sys/executable.h"

struct process;
struct capture;

/* The first of the collector's names. */
enum fixed_name { NAME_NONE, NAME_TRUNCATED, NAME_LOST, NAME_UNKNOWN };

enum { MAX_UNPROBED = 64, MAX_DEATHS = 8 };

enum { MAX_TAGS = 12 };

/* One more label. It is `text` if that is not NAME_NONE, and else the number. But tags that come
 * last and have a binary are together the name of a lock (lock_name.h). */
struct tag {
    uint32_t key, text; /* Names. */
    uint32_t binary;    /* 1 more than the number of the one in which `number` is an ELF address. */
    uint32_t is_code;
    int64_t number;
};

struct death {
    pid_t pid;
    uint32_t name;
    int signal_number;
    int64_t heap_bytes;
    int64_t time_ns; /* Monotonic. */
    uint64_t serial; /* From 1. */
};

struct unprobed {
    enum executable_kind kind;
    uint32_t path;   /* A name. */
    uint64_t serial; /* Of the last time that it ran, from 1. */
};

/* Time in the kernel that has no stack, or a function of it that has no name. */
#define KERNEL_FRAME "[kernel]"

/* Who keeps the processes that perf events tell of. `adopt` takes one over, in place of any with
 * its pid, and returns false if it had to free it. `on_rings` gets a descriptor to wait on. */
struct process_owner {
    struct process *(*find)(void *context, pid_t pid);
    bool (*adopt)(void *context, struct process *process);
    void (*on_rings)(void *context, int fd);
    void *context;
};

/* See sources/outside/outside.h. */
struct outside_sampler {
    struct process_owner owner;
    const struct kernel_symbols *kernel_symbols; /* With `has_kernel_frames`. */
    bool may_stop_threads;
    bool is_prepared;
    struct event_rings rings;
    struct wick_error failure; /* Why they could not be opened. */
    uint64_t n_lost_records, n_late_samples, n_missed_threads, n_looked_at;
};

/* See sources/resident/resident.h. */
struct resident_sampler {
    int64_t paid_off_ns; /* When the budget will have covered the looks so far. */
    uint64_t n_denied;   /* Looks. */
    uint64_t n_unseen;   /* Processes that ended before their size was read. */
};

struct collector {
    struct settings settings;
    bool keeps_own_frames, keeps_dispatch_frames;
    bool may_trigger; /* Some program of the tree has imported `wick_trigger`. */
    int64_t started_ns;
    int64_t steady_from_ns; /* See `collector_expect_change`. */
    int64_t reclaimed_at_age_ns;
    long n_cpus;

    VEC(struct process *) processes;
    VEC(struct capture *) captures;
    struct sink sink;  /* Leads to every capture that wants a sample. */
    uint64_t n_rounds; /* Of draining. */
    struct binaries binaries;
    VEC(struct generated_code *) generated; /* With NULL in the gaps. */
    size_t first_free_generated;            /* No lower one is. */
    struct pool names;    /* Of processes, threads and frames that have no binary. */
    VEC(uint32_t) titles; /* Those of its names that have been a process's title. */

    struct pool tag_sets; /* Arrays of `struct tag`. */
    struct wall_sampler wall;
    struct resident_sampler resident;
    struct outside_sampler outside;
    struct label_set *checked_labels; /* The last result of `collector_labels`. */

    /* Since the start. */
    uint64_t counters[ARENA_COUNTERS];
    uint64_t ended_counters[ARENA_COUNTERS]; /* The part of processes that have ended. */
    uint64_t n_unprobed_runs, n_deaths;
    VEC(struct unprobed) unprobed; /* The last MAX_UNPROBED distinct ones. */
    VEC(struct death) deaths;      /* The last MAX_DEATHS. */
    int64_t sampled_cpu_ns;
    uint64_t refused_arenas;
    uint64_t unread_labels; /* Looks at a sleeping thread that could not find them. */
};

/* Returns whether it was noted: fewer than MAX_DEATHS were in the last minute. */
bool collector_note_death(struct collector *collector, struct death death);

void collector_note_unprobed(struct collector *collector, enum executable_kind kind,
                             const char *path);

/* Each waking of the agent costs more than all it then does, so it wakes less often while the tree
 * is steady. This puts that off by `length_ns`. */
#define UNSTEADY_NS (5 * NS_PER_SECOND)
void collector_expect_change(struct collector *collector, int64_t length_ns);

/* For a sample that stands for so many at the usual rate. */
struct tag collector_weight_tag(struct collector *collector, int64_t weight);

/* Numbers a set of up to MAX_TAGS tags. Gives 0 if there is no room. */
uint32_t collector_tags(struct collector *collector, const struct tag *tags, size_t count);

/* Gives NAME_UNKNOWN if there is no room for the name. */
uint32_t collector_name(struct collector *collector, const char *text, size_t max_length);

/* Keeps what is well formed of a set of labels as a probe wrote it (arena/labels.h). The bytes are
 * not trusted, but must be the agent's own copy. The result lasts until the next call, and is NULL
 * for the empty set. */
const struct label_set *collector_labels(struct collector *collector, const void *text,
                                         size_t size);

/* Keeps what the frame refers to through the next sweep (reclaim.h). */
void collector_mark_frame(struct collector *collector, struct frame frame);

struct frame collector_interpreted_frame(struct collector *collector, struct function_line place);

static inline struct frame collector_frame(struct collector *collector, const char *name)
{
    return frame_named(collector_name(collector, name, SIZE_MAX));
}

static inline struct tag collector_text_tag(struct collector *collector, const char *key,
                                            const char *text)
{
    return (struct tag){.key = collector_name(collector, key, SIZE_MAX),
                        .text = collector_name(collector, text, SIZE_MAX)};
}

#endif
