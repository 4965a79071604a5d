/* process.h: the agent's end of one arena, which lasts from a fork or exec to the next exec or the
 * exit. Nothing read from it is trusted. */
#ifndef WICK_COLLECT_PROCESS_H
#define WICK_COLLECT_PROCESS_H

#include "collect/collector.h"

enum { PROCESS_MAX_FRAMES = ARENA_MAX_FRAMES + 1 };

struct process {
    struct collector *collector;
    pid_t pid;
    pid_t inner_pid; /* In its own namespace. */
    uid_t user;
    uint32_t name;

    struct arena *arena;
    struct ring_reader reader;
    uint64_t counters[ARENA_COUNTERS]; /* As last read. */

    VEC(struct binary *) modules; /* By the probe's ids, with NULL in the gaps. */
    VEC(struct binary *) mapped;  /* Held in case a sample lands in them. */
    int offered_executable;       /* Only while the hello is being read. */
    uint32_t generated;           /* The source for its code outside modules, or 0. */

    int64_t started_ns;   /* Both on the monotonic clock. */
    uint64_t cpu_periods; /* Believed so far. */
    int64_t next_library_check_ns;
    int64_t library_kb;
};

struct process *process_open(struct collector *collector, const struct message *hello);

/* Hands each new record to its kind. Returns how many words were waiting. */
size_t process_drain(struct process *process);

/* Now and then, opens the libraries that the process has loaded since it started. */
void process_watch_libraries(struct process *process);

/* Drains it for the last time and frees it. */
void process_close(struct process *process);

/* Turns a record's frames, at most ARENA_MAX_FRAMES, into the collector's. Returns how many. */
size_t process_stack(struct process *process, const uint64_t *packed, size_t n_packed,
                     bool truncated, struct frame frames[PROCESS_MAX_FRAMES]);

/* Books CPU periods that the arena claims, and returns how many to believe: just one, if the
 * machine cannot have given the process so many. */
uint64_t process_believe_periods(struct process *process, uint64_t periods);

#endif
