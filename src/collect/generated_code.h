/* generated_code.h: names for one process's JIT code, from its /tmp/perf-PID.map.
 *
 * A JIT reuses addresses and the map has no times. So a sample gets the newest name only if that
 * was also the newest before the sample was taken, or else the only name the address has had. */
#ifndef WICK_COLLECT_GENERATED_CODE_H
#define WICK_COLLECT_GENERATED_CODE_H

#include "symbols/perf_map.h"

#include <sys/types.h>

struct generated_code {
    pid_t pid;
    pid_t inner_pid; /* In its own namespace. */
    uid_t user;
    time_t started;
    int fd; /* -1 until the map is found, and once the process has ended. */
    struct perf_map *current;
    struct perf_map *before_pass;
    bool in_pass;
    bool is_marked; /* For reclaim.c. */
};

/* The name for a sample of the pass under way, or NULL. */
const char *generated_code_name(struct generated_code *code, uint64_t address);
void generated_code_end_pass(struct generated_code *code);

/* For a sample that got no name: a JVM writes its map only when asked, or at exit. */
const char *generated_code_late_name(const struct generated_code *code, uint64_t address);

/* The entries that all maps have dropped since the start (`perf_map_dropped`). */
uint64_t generated_code_dropped(void);

void generated_code_end_process(struct generated_code *code);
void generated_code_free(struct generated_code *code);

#endif
