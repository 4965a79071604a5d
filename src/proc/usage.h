/* usage.h: what the kernel has counted for a process. */
#ifndef WICK_PROC_USAGE_H
#define WICK_PROC_USAGE_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct usage {
    int64_t user_ns, system_ns, n_faults;
};

struct process_usage {
    struct usage own;
    struct usage children; /* That it has waited for. */
    uint64_t stack_start;  /* Its first stack pointer, or 0 if that is hidden. */
};

/* Returns false if the process is gone. */
bool usage_read(pid_t pid, struct process_usage *usage);

static inline void usage_add(struct usage *sum, struct usage part, int64_t sign)
{
    sum->user_ns += sign * part.user_ns;
    sum->system_ns += sign * part.system_ns;
    sum->n_faults += sign * part.n_faults;
}

#endif
