/* link.h: the agent's end of one arena, and the stacks in it. Nothing read from it is trusted. */
#ifndef WICK_COLLECT_SOURCES_PROBE_LINK_H
#define WICK_COLLECT_SOURCES_PROBE_LINK_H

#include "arena/sites.h"
#include "collect/process.h"

enum { LINK_RECENT_THREADS = 4 };

struct probe_link {
    struct arena *arena;
    size_t arena_size;
    struct ring_reader reader;
    const struct site_store *sites;    /* NULL if its arena has none. */
    uint64_t live_bytes;               /* The sites', when the resident size was last read. */
    VEC(int64_t) allocated;            /* Each site's running totals, as last read. */
    uint64_t counters[ARENA_COUNTERS]; /* As last read. */
    uint64_t believed_counters[ARENA_COUNTERS]; /* Its part of the collector's. */
    uint64_t cpu_periods;                       /* Believed so far. */
    VEC(struct binary *) modules;               /* By the probe's ids, with NULL in the gaps. */
    size_t module_log_bytes;
    /* Threads other than the main one that were sampled since the last check. */
    struct sampled_thread {
        pid_t tid;
        char name[ARENA_NAME_BYTES];
    } recent[LINK_RECENT_THREADS], main_thread;
};

/* Takes a RECORD_MODULE. `user` is whose rights it gets, and `offered` the executable or -1. */
void link_add_module(struct process *process, const void *record, size_t n_words, uid_t user,
                     int offered);

/* Takes in the modules that an earlier agent has read. */
void link_read_module_log(struct process *process, uid_t user);

struct packed_stack {
    const uint64_t *frames; /* As unwind.h packs them. */
    size_t count;           /* At most ARENA_MAX_FRAMES. */
    bool truncated;
    bool is_old; /* As for `process_generated_frame`. */
};

/* Turns the probe's frames into the collector's. Returns how many. */
size_t link_stack(struct process *process, struct packed_stack stack,
                  struct frame frames[PROCESS_MAX_FRAMES]);

#endif
