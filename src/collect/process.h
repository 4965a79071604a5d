/* process.h: the agent's end of one arena, which lasts from a fork or exec to the next exec or the
 * exit. Nothing read from it is trusted. */
#ifndef WICK_COLLECT_PROCESS_H
#define WICK_COLLECT_PROCESS_H

#include "arena/sites.h"
#include "collect/collector.h"

enum { PROCESS_MAX_FRAMES = ARENA_MAX_FRAMES + 1 };

struct process {
    struct collector *collector;
    pid_t pid;
    pid_t inner_pid; /* In its own namespace. */
    uid_t user;      /* When last seen. */
    uid_t first_user;
    bool has_read_user;         /* In this pass. */
    bool is_user_unknown;       /* The last reading failed. */
    bool has_proven_executable; /* Its first module is the file that came with its hello. */
    uint32_t name;

    struct arena *arena;
    size_t arena_size;
    struct ring_reader reader;
    const struct site_store *sites;             /* NULL if its arena has none. */
    uint64_t site_changes;                      /* As last read. */
    VEC(int64_t) allocated;                     /* Each site's running totals, as last read. */
    int64_t resident_bytes;                     /* When last seen. */
    uint64_t counters[ARENA_COUNTERS];          /* As last read. */
    uint64_t believed_counters[ARENA_COUNTERS]; /* Its part of the collector's. */

    VEC(struct binary *) modules; /* By the probe's ids, with NULL in the gaps. */
    VEC(struct binary *) mapped;  /* Held in case a sample lands in them. */
    int offered_executable;       /* Only while the hello is being read. */
    uint32_t generated;           /* The source for its code outside modules, or 0. */

    int64_t started_ns;   /* On the monotonic clock. */
    clockid_t cpu_clock;  /* 0 if it was gone too soon. */
    uint64_t cpu_periods; /* Believed so far. */
    int64_t next_library_check_ns;
    int64_t library_check_cpu_ns;
    int64_t library_kb;

    struct wall_process *wall; /* Its threads, or NULL. */
    bool has_ended;            /* Its pid may now be another program's. */
};

struct process *process_open(struct collector *collector, const struct message *hello);

/* Compares its CPU clock with the last reading, which it updates. While that clock stands still,
 * none of its threads has run, begun or ended. */
bool process_has_run(const struct process *process, int64_t *last_cpu_ns);

/* Hands each new record to its kind. Returns how many words were waiting. */
size_t process_drain(struct process *process);

/* The same, without a new reading of its resident size. */
void process_read_ring(struct process *process);

/* Now and then, opens the libraries that the process has loaded since it started. */
void process_watch_libraries(struct process *process);

/* Drains it for the last time, gives its last state to the captures, and frees it. */
void process_close(struct process *process, enum process_end end);

struct packed_stack {
    const uint64_t *frames; /* As unwind.h packs them. */
    size_t count;           /* At most ARENA_MAX_FRAMES. */
    bool truncated;
    bool is_old; /* It may be from before this pass, when other JIT code had its addresses. */
};

/* Turns the probe's frames into the collector's. Returns how many. */
size_t process_stack(struct process *process, struct packed_stack stack,
                     struct frame frames[PROCESS_MAX_FRAMES]);

/* The frame for an address outside every binary. `is_old` is as above. */
struct frame process_generated_frame(struct process *process, uint64_t address, bool is_old);

/* Books CPU periods that the arena claims, and returns how many to believe: just one, if the
 * machine cannot have given the process so many. */
uint64_t process_believe_periods(struct process *process, uint64_t periods);

#endif
