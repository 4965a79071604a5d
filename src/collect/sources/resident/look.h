/* look.h: divides a running process's resident size among its owners.
 *
 * It reads maps and pagemap, and not smaps: that walks every page of a mapping while the process's
 * own mmap calls wait, which takes tens of milliseconds for some gigabytes. */
#ifndef WICK_COLLECT_SOURCES_RESIDENT_LOOK_H
#define WICK_COLLECT_SOURCES_RESIDENT_LOOK_H

#include "collect/process.h"

/* Each is the root frame of its stacks. */
enum resident_part {
    PART_HEAP,
    PART_MAPPINGS,
    PART_SHARED,
    PART_FILES,
    PART_STATIC,
    PART_STACKS,
    PART_WICK,
    RESIDENT_PARTS
};

struct holding {
    enum resident_part part;
    uint32_t site;  /* Its offset in the arena's store, or 0. */
    pid_t ancestor; /* Whose arena that is, for what a fork has inherited; or 0. */
    uint32_t name;  /* Of the file or the thread, or NAME_NONE. */
    int64_t bytes;
};

typedef VEC(struct holding) holdings;

/* What its holdings leave of `resident_bytes` is the allocator's, or unknown. */
struct look {
    holdings holdings;
    int64_t resident_bytes; /* 0 for no look. */
    int64_t shared_bytes;
};

/* Returns false, with errno set, if the process could not be read. */
bool look_take(struct process *process, const struct memory_sizes *sizes, struct look *look);

/* Adds the heap's and the mappings' sites in order of offset, with what they held at a moment that
 * the probe marked; or with all that is live, for SITE_MOMENTS. */
void look_add_sites(const struct process *process, unsigned moment, holdings *list);

/* The process with this pid, if it is older than `process`; or NULL. */
struct process *look_find_ancestor(const struct process *process, pid_t pid);

#endif
